#pragma once
#include "../inner.glsl"
const uint kOuter = kInner + 1;
