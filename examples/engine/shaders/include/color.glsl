#pragma once

const float kGamma = 2.2;

vec3 to_display(vec3 color) { return pow(clamp(color, 0.0, 1.0), vec3(1.0 / kGamma)); }
