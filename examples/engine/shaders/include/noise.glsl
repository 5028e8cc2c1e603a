#pragma once

// From 0 to 1, and the same for the same cell.
float noise(uvec2 cell) {
  uint bits = cell.x * 0x9e3779b1u + cell.y;
  bits = (bits ^ (bits >> 15)) * 0x2c1b3c6du;
  return float((bits ^ (bits >> 13)) >> 8) / 16777216.0;
}
