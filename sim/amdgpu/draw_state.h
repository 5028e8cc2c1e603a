// A draw's fixed function, decoded from register values. Each function throws a Fault that names the register if it
// asks for something that the simulator does not model.
#pragma once

#include "sim/amdgpu/device.h"
#include "sim/graphics/fixed_function.h"

namespace kiln::sim::amdgpu {

inline constexpr uint32_t kMaxFramebufferSize = 16384;

/// All of it, from `Gpu::registers`.
FixedFunctionState decode_draw_state(Device& device);

// assembly_state.cpp
Topology decode_topology(const RegisterFile& registers);
bool draws_rectangles(const RegisterFile& registers);
uint32_t decode_index_bytes(const RegisterFile& registers);
bool decode_primitive_restart(const RegisterFile& registers);

// raster_state.cpp
RasterState decode_raster(const RegisterFile& registers);
std::vector<Viewport> decode_viewports(const RegisterFile& registers, const Family& family);
MultisampleState decode_multisample(const RegisterFile& registers);

// output_state.cpp
DepthStencilState decode_depth_stencil(const RegisterFile& registers);
std::optional<Blend> decode_blend(const RegisterFile& registers, const Family& family, uint32_t target);
std::array<float, 4> decode_blend_constants(const RegisterFile& registers);

// framebuffer_state.cpp
/// Leaves out the attachments that the draw, whose other state is given, cannot touch.
Framebuffer decode_framebuffer(Device& device, const FixedFunctionState& state);

/// Throws a Fault that says "<what> is not modelled".
void require_modelled(bool condition, const char* what);

}  // namespace kiln::sim::amdgpu
