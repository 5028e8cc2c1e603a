#include "vulkan/layer/radv/record.h"

#include <bit>
#include <cstring>

#include "vulkan/layer/fallback.h"

namespace kiln::layer {
namespace {

static_assert(std::endian::native == std::endian::little);

// In words from the total size.
constexpr uint32_t kCodeSize = 2;
constexpr uint32_t kInstructionSize = 3;
constexpr uint32_t kStatisticsSize = 6;
constexpr uint32_t kHeaderEnd = 8;

constexpr Member flag(uint16_t byte, uint8_t bit = 0) { return {byte, 1, bit}; }
constexpr Member u8(uint16_t byte) { return {byte, 8}; }
constexpr Member u16(uint16_t byte) { return {byte, 16}; }
constexpr Member u32(uint16_t byte) { return {byte, 32}; }
constexpr Member u64(uint16_t byte) { return {byte, 64}; }

constexpr uint64_t mask_of(Member member) { return member ? UINT64_MAX >> (64 - member.bits) << member.shift : 0; }

}  // namespace

const RecordLayout kRecordsOf25_0 = {
    .total_size = u32(1168),
    .sgprs = u32(4),
    .vgprs = u32(8),
    .scratch_bytes_of_wave = u32(40),
    .rsrc1 = u32(44),
    .rsrc2 = u32(48),
    .rsrc3 = u32(52),
    .stage = u32(308),
    .wave_size = u8(75),
    .set_places = u16(80),
    .sets_enabled = u32(196),
    .places = u16(144),
    .place_count = 26,
    .first_stage_place = 18,
    .dynamic_buffer_place = 0,
    .inlined_push_words = u64(56),
    .workgroup_size = u32(820),
    .is_ngg = flag(200),
    .passes_primitives_through = flag(201),
    .group_vertices = u32(956),
    .group_primitives = u32(960),
    .parameter_of_location = u8(248),
    .parameters = u8(282),
    .positions = u32(296),
    .clip_mask = u8(280),
    .cull_mask = u8(281),
    .writes_point_size = flag(284),
    .writes_layer = flag(285),
    .writes_viewport = flag(287),
    .exports_primitive_id = flag(291),
    .needs_draw_id = flag(400),
    .needs_base_instance = flag(425),
    .has_buffer_for_each_attribute = flag(426),
    .vertex_buffer_mask = u32(428),
    .input_ena = u32(28),
    .input_addr = u32(32),
    .input_locations = u32(728),
    .interpolated_inputs = u32(736),
    .inputs = u32(756),
    .reads_point_coord = flag(721),
    .per_sample = flag(712),
    .reads_coverage = flag(807),
    .reads_attachments = flag(808),
    .allows_coarse_shading = flag(780),
    .writes_memory = flag(715),
    .discards = flag(760),
    .has_early_tests = flag(761),
    .writes_depth = flag(716),
    .writes_stencil = flag(717),
    .writes_sample_mask = flag(718),
    .writes_alpha_with_depth = flag(719),
    .color_formats = u32(796),
    .color_mask = u32(800),
    .primitiveid_en = u32(1080),
    .db_shader_control = u32(1092),
    .ps_in_control = u32(1100),
    .z_format = u32(1104),
    .vs_out_cntl = u32(1152),
    .vs_out_config = u32(1156),
    .pos_format = u32(1160),
};

const RecordLayout kRecordsOf26_1 = {
    .total_size = u32(632),
    .sgprs = u32(4),
    .vgprs = u32(8),
    .scratch_bytes_of_wave = u32(40),
    .rsrc1 = u32(48),
    .rsrc2 = u32(52),
    .rsrc3 = u32(56),
    .stage = u8(323),
    .wave_size = u8(321),
    .set_places = u16(112),
    .sets_enabled = u32(236),
    .places = u16(180),
    .place_count = 28,
    .first_stage_place = 20,
    .dynamic_buffer_place = 18,
    .inlined_push_words = u64(72),
    .push_constant_bytes = u32(80),
    .workgroup_size = u32(472),
    .is_ngg = flag(326, 3),
    .passes_primitives_through = flag(326, 4),
    .group_vertices = u32(596),
    .group_primitives = u32(600),
    .parameter_of_location = u8(276),
    .parameters = u8(310),
    .clip_mask = u8(308),
    .cull_mask = u8(309),
    .writes_point_size = flag(312),
    .writes_layer = flag(313),
    .writes_viewport = flag(315),
    .exports_primitive_id = flag(319),
    .needs_draw_id = flag(358, 0),
    .needs_base_instance = flag(358, 5),
    .has_buffer_for_each_attribute = flag(358, 6),
    .vertex_buffer_mask = u32(344),
    .input_ena = u32(28),
    .input_addr = u32(32),
    .input_locations = u32(404),
    .interpolated_inputs = u32(412),
    .inputs = u32(432),
    .reads_point_coord = flag(438, 2),
    .per_sample = flag(437, 0),
    .reads_coverage = flag(469, 2),
    .reads_attachments = flag(439, 0),
    .allows_coarse_shading = flag(469, 3),
    .writes_memory = flag(437, 3),
    .discards = flag(438, 5),
    .has_early_tests = flag(438, 6),
    .writes_depth = flag(437, 4),
    .writes_stencil = flag(437, 5),
    .writes_sample_mask = flag(437, 6),
    .writes_alpha_with_depth = flag(437, 7),
    .color_formats = u32(460),
    .color_mask = u32(464),
};

Record::Record(const RecordLayout& layout, std::vector<uint8_t> bytes) : layout_(&layout), bytes_(std::move(bytes)) {
  if (bytes_.size() < header_bytes() || get(layout.total_size) != bytes_.size()) reject_record("its total size");
  const uint64_t code_bytes = get(size_of(kCodeSize));
  if (header_bytes() + get(size_of(kStatisticsSize)) + code_bytes != bytes_.size() || code_bytes % 4 != 0 ||
      get(size_of(kInstructionSize)) > code_bytes) {
    reject_record("the sizes of its parts");
  }
}

size_t Record::header_bytes() const { return size_of(kHeaderEnd).byte; }

std::vector<uint32_t> Record::code() const {
  std::vector<uint32_t> words(get(size_of(kCodeSize)) / 4);
  const std::span<const uint8_t> source = bytes().last(4 * words.size());
  std::ranges::copy(source, reinterpret_cast<uint8_t*>(words.data()));
  return words;
}

// The sizes follow every other member, so eight bytes can be read at each.
uint64_t Record::get(Member member) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes_[member.byte], sizeof bits);
  return (bits & mask_of(member)) >> member.shift;
}

void Record::set(Member member, uint64_t value) {
  const uint64_t bits = (get({member.byte, 64}) & ~mask_of(member)) | (value << member.shift & mask_of(member));
  std::memcpy(&bytes_[member.byte], &bits, sizeof bits);
}

void Record::replace_code(std::span<const uint32_t> code, uint32_t instruction_bytes) {
  bytes_.resize(header_bytes() + code.size_bytes());
  std::memcpy(&bytes_[header_bytes()], code.data(), code.size_bytes());
  set(layout_->total_size, bytes_.size());
  set(size_of(kCodeSize), code.size_bytes());
  set(size_of(kInstructionSize), instruction_bytes);
  set(size_of(kStatisticsSize), 0);
}

void reject_record(const char* what) { throw Fallback("RADV's record is not as expected", what); }

}  // namespace kiln::layer
