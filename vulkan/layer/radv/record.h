// A record is what RADV keeps of one hardware stage, and gives out as a pipeline binary: a header that describes the
// shader, from which RADV programs its registers and fills its user SGPRs, and then the code.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kiln::layer {

/// A member of the header. One that a release lacks has no bits: it reads as 0, and writing it does nothing.
struct Member {
  uint16_t byte = 0;
  uint8_t bits = 0;
  uint8_t shift = 0;

  [[nodiscard]] constexpr Member element(uint32_t index) const {
    return {static_cast<uint16_t>(byte + index * bits / 8), bits};
  }
  explicit constexpr operator bool() const { return bits != 0; }
};

/// RADV's numbers for the stages.
enum class RecordStage : uint8_t { Vertex = 0, Fragment = 4, Compute = 5 };

/// Where a release of RADV has each member.
struct RecordLayout {
  Member total_size;  // It is the last of the description. The sizes of the parts follow.

  Member sgprs, vgprs, scratch_bytes_of_wave, rsrc1, rsrc2, rsrc3, stage, wave_size;

  // A place is two bytes: the first user SGPR, or -1, and their number.
  Member set_places, sets_enabled, places;
  uint32_t place_count;
  uint32_t first_stage_place;     // The group counts, or the vertex buffer table and then the draw's bases.
  uint32_t dynamic_buffer_place;  // 0 if dynamic buffers follow the push constants.
  Member inlined_push_words, push_constant_bytes;

  Member workgroup_size;

  Member is_ngg, passes_primitives_through, group_vertices, group_primitives;
  Member parameter_of_location, parameters, positions, clip_mask, cull_mask;
  Member writes_point_size, writes_layer, writes_viewport, exports_primitive_id;
  Member needs_draw_id, needs_base_instance, has_buffer_for_each_attribute, vertex_buffer_mask;

  Member input_ena, input_addr, input_locations, interpolated_inputs, inputs, reads_point_coord;
  Member per_sample, reads_coverage, reads_attachments, allows_coarse_shading;
  Member writes_memory, discards, has_early_tests;
  Member writes_depth, writes_stencil, writes_sample_mask, writes_alpha_with_depth, color_formats, color_mask;

  // Register values, where a release stores them and does not derive them from the members above.
  Member primitiveid_en, db_shader_control, ps_in_control, z_format, vs_out_cntl, vs_out_config, pos_format;
};

extern const RecordLayout kRecordsOf25_0;
extern const RecordLayout kRecordsOf26_1;

/// Places that all releases number alike.
namespace place {
inline constexpr uint32_t kRingTable = 0;
inline constexpr uint32_t kPushConstantPointer = 1;
inline constexpr uint32_t kInlinedPushWords = 2;
inline constexpr uint32_t kSetTable = 3;
inline constexpr uint32_t kNggLdsLayout = 10;

inline constexpr uint32_t kNone = 0xff;
inline constexpr uint32_t kSets = 32;
constexpr uint32_t make(uint32_t first, uint32_t count) { return first | count << 8; }
constexpr uint32_t first(uint64_t value) { return value & 0xff; }
constexpr uint32_t count(uint64_t value) { return value >> 8 & 0xff; }
}  // namespace place

class Record {
 public:
  /// Throws Fallback unless the sizes in `bytes` lie where the layout says, and add up.
  Record(const RecordLayout& layout, std::vector<uint8_t> bytes);

  [[nodiscard]] const RecordLayout& layout() const { return *layout_; }
  [[nodiscard]] std::span<const uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] std::vector<uint32_t> code() const;

  [[nodiscard]] uint64_t get(Member member) const;
  void set(Member member, uint64_t value);

  /// Also drops RADV's statistics. The first `instruction_bytes` are instructions.
  void replace_code(std::span<const uint32_t> code, uint32_t instruction_bytes);

 private:
  [[nodiscard]] Member size_of(uint32_t part) const { return layout_->total_size.element(part); }
  [[nodiscard]] size_t header_bytes() const;

  const RecordLayout* layout_;
  std::vector<uint8_t> bytes_;
};

[[noreturn]] void reject_record(const char* what);

}  // namespace kiln::layer
