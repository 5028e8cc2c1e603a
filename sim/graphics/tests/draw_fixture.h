// Draws into a 4x4 float attachment, with hand-encoded shaders and register values that each test may alter.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <vector>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/registers/registers.h"
#include "sim/graphics/draw.h"

namespace kiln::sim {

using enc::Instruction;
using enc::sgpr;
using enc::vgpr;
using enum enc::Opcode;
using Code = std::vector<Instruction>;
using Vec4 = std::array<float, 4>;

inline enc::Operand number(uint32_t value) { return enc::constant(value); }
inline enc::Operand real(float value) { return enc::constant(std::bit_cast<uint32_t>(value)); }
inline enc::Operand bit_field(uint32_t shift, uint32_t width) { return number(shift | width << 16); }

inline Code operator+(Code first, const Code& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

enum ExportFlag : unsigned { kDone = 1, kValidMask = 2, kLast = kDone | kValidMask, kCompressed = 4 };

inline Instruction export_to(unsigned target, unsigned first_vgpr, unsigned count, unsigned flags = 0) {
  Instruction instruction = {.opcode = enc::Opcode::exp};
  instruction.exp = {uint8_t(target), bool(flags & kCompressed), bool(flags & kDone), bool(flags & kValidMask)};
  for (unsigned i = 0; i < count; ++i) instruction.src[i] = vgpr(first_vgpr + i);
  return instruction;
}

inline Instruction set_exec(uint32_t lanes) { return {s_mov_b64, {enc::kExec}, {number(lanes)}}; }
inline const Instruction kWaitForAll = {s_waitcnt};
inline const Instruction kAllocate = {.opcode = s_sendmsg, .immediate = 9};

class DrawTest : public testing::Test {
 protected:
  struct Vertex {
    Vec4 position, parameter;
  };

  // Where the vertex shader holds its vertex, and where the pixel shader's inputs and its interpolated parameter are.
  static constexpr unsigned kPosition = 12, kParameter = 16, kPixelX = 2, kPixelY = 3, kCoverage = 4, kColor = 8;
  static constexpr unsigned kPos0 = enc::target::kPosition0, kParam0 = enc::target::kParameter0;
  static constexpr uint32_t kRowPitch = 256;

  explicit DrawTest(const enc::Chip& chip = enc::kGfx1030) : gpu_({}, chip) {
    using namespace reg;
    for (uint32_t address : {kSpiShaderPgmRsrc1Gs, kSpiShaderPgmRsrc1Vs, kSpiShaderPgmRsrc1Ps})
      set(address, rsrc1::kVgprs(7) | rsrc1_vs::kVgprCompCnt(3) | rsrc1_gs::kGsVgprCompCnt(1));
    set(kSpiShaderPgmRsrc1Vs, get(kSpiShaderPgmRsrc1Vs) | rsrc1_vs::kMemOrdered(1));
    for (uint32_t address : {kSpiShaderPgmRsrc2Gs, kSpiShaderPgmRsrc2Vs, kSpiShaderPgmRsrc2Ps})
      set(address, rsrc2::kUserSgpr(2));
    set(kVgtShaderStagesEn, kNgg | shader_stages_en::kPrimgenPassthruEn(1));
    set(kVgtGsOnchipCntl, gs_onchip_cntl::kEsVertsPerSubgrp(128) | gs_onchip_cntl::kGsPrimsPerSubgrp(128));
    set(kGeMaxOutputPerSubgroup, 128);
    set(kSpiShaderIdxFormat, kIdxFormat1Comp);
    set(kSpiShaderPosFormat, kPosFormat4Comp);
    for (uint32_t address : {kSpiPsInputEna, kSpiPsInputAddr})
      set(address, ps_input::kPerspCenterEna(1) | ps_input::kPosXFloatEna(1) | ps_input::kPosYFloatEna(1) |
                       ps_input::kSampleCoverageEna(1));
    set(kSpiPsInControl, 1);
    set(kSpiShaderColFormat, uint32_t(ExportFormat::ABGR32));
    set(kCbShaderMask, 0xf);
    set(kDbShaderControl, db_shader_control::kZOrder(db_shader_control::kEarlyZThenLateZ));

    state_.viewports = {{.width = 4, .height = 4, .scissor = {0, 0, 4, 4}}};
    state_.framebuffer.width = state_.framebuffer.height = 4;
    state_.framebuffer.colors[0].surface = surface(DataFormat::F32_32_32_32Float);
  }

  void set(uint32_t address, uint32_t value) { gpu_.registers.set(address, value); }
  uint32_t get(uint32_t address) const { return gpu_.registers.get(address); }
  void enable(uint32_t address, reg::Field field) { set(address, get(address) | field(1)); }

  Surface surface(DataFormat format) {
    return {.address = gpu_.memory.allocate(4 * kRowPitch).address, .format = format, .row_pitch = kRowPitch};
  }

  template <typename T>
  T& texel(const Surface& surface, unsigned x, unsigned y, unsigned sample = 0) {
    const uint64_t offset = y * kRowPitch + (x * state_.multisample.samples + sample) * sizeof(T);
    return *reinterpret_cast<T*>(gpu_.memory.at(surface.address + offset, sizeof(T)));
  }
  Vec4& color(unsigned x, unsigned y, unsigned sample = 0) {
    return texel<Vec4>(state_.framebuffer.colors[0].surface, x, y, sample);
  }

  static std::vector<uint32_t> assemble(const Code& code, const enc::Chip& chip) {
    std::vector<uint32_t> words;
    for (const Instruction& instruction : code) {
      const enc::Encoded encoded = enc::encode(chip, 64, instruction);
      EXPECT_EQ(encoded.error, nullptr) << enc::name(instruction.opcode);
      words.insert(words.end(), encoded.span().begin(), encoded.span().end());
    }
    return words;
  }

  Code skipped_by(enc::Opcode branch, const Code& body) const {
    return Code{{.opcode = branch, .immediate = int32_t(assemble(body, gpu_.chip).size())}} + body;
  }

  /// Runs the body in as many lanes as the byte of s3 at `shift` says.
  Code for_lanes(uint32_t shift, const Code& body) const {
    const Code select = {kWaitForAll,
                         set_exec(~0u),
                         {v_mbcnt_lo_u32_b32, {vgpr(9)}, {number(~0u), number(0)}},
                         {v_mbcnt_hi_u32_b32, {vgpr(9)}, {number(~0u), vgpr(9)}},
                         {s_bfe_u32, {sgpr(20)}, {sgpr(3), bit_field(shift, 8)}},
                         {v_cmpx_gt_u32, {enc::kExec}, {sgpr(20), vgpr(9)}}};
    return select + skipped_by(s_cbranch_execz, body);
  }

  static Code set_sgprs(unsigned first, const reg::BufferDescriptor& words) {
    Code code;
    for (const uint32_t word : words) code.push_back({s_mov_b32, {sgpr(first++)}, {number(word)}});
    return code;
  }

  static Code fetch_vertex(unsigned id_vgpr, unsigned address_sgpr) {
    return {{v_lshlrev_b32, {vgpr(10)}, {number(5), vgpr(id_vgpr)}},
            {global_load_dwordx4, {vgpr(kPosition)}, {vgpr(10), sgpr(address_sgpr)}},
            {.opcode = global_load_dwordx4,
             .dst = {vgpr(kParameter)},
             .src = {vgpr(10), sgpr(address_sgpr)},
             .memory = {.offset = 16}},
            kWaitForAll};
  }

  virtual Code vertex_shader() const {
    if (!reg::shader_stages_en::kPrimgenEn.get(get(reg::kVgtShaderStagesEn)))
      return fetch_vertex(0, 0) + vertex_exports_;
    const Code counts = {{s_bfe_u32, {sgpr(20)}, {sgpr(2), bit_field(12, 9)}},
                         {s_bfe_u32, {sgpr(21)}, {sgpr(2), bit_field(22, 9)}},
                         {s_lshl_b32, {sgpr(21)}, {sgpr(21), number(12)}},
                         {s_or_b32, {enc::kM0}, {sgpr(20), sgpr(21)}},
                         {s_bfe_u32, {sgpr(20)}, {sgpr(3), bit_field(24, 4)}}};
    return counts + skipped_by(s_cbranch_scc1, allocation_) + for_lanes(8, primitive_export_) +
           for_lanes(0, before_fetch_ + fetch_vertex(5, 8) + vertex_exports_);
  }

  virtual Code legacy_vertex_shader() const { return vertex_shader(); }

  virtual Code pixel_shader() const {
    Code code = {{s_mov_b32, {enc::kM0}, {sgpr(2)}}};
    for (uint8_t i = 0; i < 4; ++i) {
      const enc::Operand result = vgpr(kColor + i);
      code.push_back({.opcode = v_interp_p1_f32, .dst = {result}, .src = {vgpr(0)}, .interpolation = {.channel = i}});
      code.push_back(
          {.opcode = v_interp_p2_f32, .dst = {result}, .src = {vgpr(1), result}, .interpolation = {.channel = i}});
    }
    return code + pixel_exports_;
  }

  template <typename T>
  uint64_t upload(const std::vector<T>& data) {
    const Allocation allocation = gpu_.memory.allocate(data.size() * sizeof(T));
    std::memcpy(allocation.bytes.data(), data.data(), data.size() * sizeof(T));
    return allocation.address;
  }

  void set_pair(uint32_t address, uint64_t value) {
    set(address, uint32_t(value));
    set(address + 4, uint32_t(value >> 32));
  }

  uint64_t upload_program(const Code& code) {
    return upload(assemble(code + Code{{s_endpgm}} + Code(64, {s_code_end}), gpu_.chip));
  }

  /// The fault's message, or an empty string. Both shaders get the vertices' address as user data.
  virtual std::string run() {
    set_pair(reg::kSpiShaderPgmLoEs, upload_program(vertex_shader()) >> 8);
    set_pair(reg::kSpiShaderPgmLoVs, upload_program(legacy_vertex_shader()) >> 8);
    set_pair(reg::kSpiShaderPgmLoPs, upload_program(pixel_shader()) >> 8);
    vertex_address_ = upload(vertices_);
    for (uint32_t address : {reg::kSpiShaderUserDataGs0, reg::kSpiShaderUserDataVs0, reg::kSpiShaderUserDataPs0})
      set_pair(address, vertex_address_);
    stream_.count = uint32_t(vertices_.size());
    try {
      passed_samples_ = draw(gpu_, stream_, state_);
    } catch (const Fault& fault) {
      return fault.what();
    }
    return "";
  }

  void expect_fault(const char* message) { EXPECT_THAT(run(), testing::HasSubstr(message)); }

  void expect_fault_with(uint32_t address, uint32_t value, const char* message) {
    const uint32_t before = get(address);
    set(address, value);
    expect_fault(message);
    set(address, before);
  }

  static constexpr uint32_t kNgg =
      reg::shader_stages_en::kEsEn(reg::shader_stages_en::kEsStageReal) | reg::shader_stages_en::kPrimgenEn(1);

  Gpu gpu_;
  VertexStream stream_;
  FixedFunctionState state_;
  /// One triangle over all pixels. Its depth is x / 8 and its parameter x, y, 0.25, 0.5, with x and y in pixels.
  std::vector<Vertex> vertices_ = {{{-1, -1, 0, 1}, {0, 0, 0.25f, 0.5f}},
                                   {{3, -1, 1, 1}, {8, 0, 0.25f, 0.5f}},
                                   {{-1, 3, 0, 1}, {0, 8, 0.25f, 0.5f}}};
  uint64_t vertex_address_ = 0, passed_samples_ = 0;
  Code before_fetch_;
  Code allocation_ = {kAllocate};
  Code primitive_export_ = {export_to(enc::target::kPrimitive, 0, 1, kDone)};
  Code vertex_exports_ = {export_to(kPos0, kPosition, 4, kDone), export_to(kParam0, kParameter, 4)};
  Code pixel_exports_ = {export_to(0, kColor, 4, kLast)};
};

}  // namespace kiln::sim
