// The next line is wrong.
float broken = missing;
