const uint kInner = 12344;
