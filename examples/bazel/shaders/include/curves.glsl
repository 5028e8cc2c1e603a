float linear(float t) { return t; }
float smoother(float t) { return t * t * t * (t * (6.0 * t - 15.0) + 10.0); }
