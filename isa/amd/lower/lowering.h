// The state of the lowering from High to Low. Each file of this folder defines one group of its functions.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "isa/amd/encoding/opcode.h"
#include "isa/amd/lower/lower.h"

namespace kiln::amd {

class Lowering : public ir::Rebuilder {
 public:
  using Value = ir::Value;
  using Components = std::array<Value, 4>;

  Lowering(ir::Shader& shader, const PipelineAbi& pipeline, const StageAbi& abi, ir::Workspace& workspace,
           ir::Simplifier simplifier);
  [[nodiscard]] uint32_t private_bytes() const { return private_bytes_; }

 private:
  /// A place in LDS or in a ring.
  struct Address {
    Value base = ir::kNone;
    uint32_t offset = 0;
    Value ring = ir::kNone;
    bool aligned = true;  // To 16 bytes.
  };
  struct Word {
    uint32_t offset;
    Value value;
  };

  // lower.cpp
  void visit_function() override;
  Value visit(Value value) override;
  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override;
  void bind_join(Value join, Values values) override;
  Value lower(Value value);
  Value without_helpers(Value value);
  Value for_each_descriptor(Value value);
  Value for_each_descriptor_in_quads(Value value, std::span<const Value> varying);
  Value use_descriptors_of(std::span<const Value> varying, Value lane);
  [[nodiscard]] Value find_end_of_helpers(Value last_input) const;

  // resources.cpp
  Value user_data(object::UserData content, uint32_t index = 0);
  Value pointer(Value low_half);
  Value raw_buffer(Value address, uint32_t bytes);
  Value descriptor(Value binding, Value element);
  Value lower_descriptor(Value value);
  Value load_words(Value buffer, Value load, Value offset);
  Value push_word(uint32_t offset);
  Value lower_push_load(Value load);
  Value lower_constant_load(Value load);
  Value lower_buffer_load(Value load);
  Value lower_variable_access(Value access);
  [[nodiscard]] uint8_t read_only_flag(Value load) const;

  // images.cpp
  Value image_arg(Value value, ir::ImageArg which) { return map(old.arg(value, which)); }
  Value lower_sample(Value value);
  Value lower_storage_access(Value value);
  Value lower_texel_buffer_access(Value value);
  Value lower_image_query(Value value);
  Value spread_channels(Value packed, uint32_t channels, ir::Type type);

  // inputs.cpp
  Value argument(ir::Op bank, uint32_t number) { return b.emit(bank, ir::k32, {}, low_field::kRegister(number)); }
  Value pixel_input(PixelInput input, uint32_t component = 0);
  Value lower_local_id(uint32_t axis);
  Value group_count(uint32_t axis);
  Value lower_builtin(ir::Builtin builtin, uint32_t component);
  Value lower_primitive_builtin(ir::Builtin builtin, uint32_t component);
  Value lower_pixel_builtin(ir::Builtin builtin, uint32_t component);
  Value lower_barycentric(Value value);
  Value lower_attribute(Value value);
  Value lower_vertex_input(uint32_t location, uint32_t component);

  // records.cpp
  Address advanced(Address address, Value index, uint32_t stride);
  Value ring(uint32_t entry);
  Value interleaved_ring(uint32_t entry, Value offset, uint32_t stride);
  Value patch_in_group();
  Address patch_in_ring();
  Address patch_outputs_in_lds();
  Value corner_vertex(Value corner);
  Address within(Address record, const RecordLayout& layout, Value access, Value vertex);
  Value load_word(Address address, const RecordLayout& layout, uint32_t component, uint8_t flags);
  void store_words(Address address, std::vector<Word> words);
  [[nodiscard]] Value following_access(Value access) const;
  Value lower_arrayed_input(Value load);
  Value lower_arrayed_output(Value load);
  void lower_arrayed_store(Value store);

  // merged.cpp
  void only_if(Value condition, const std::function<void()>& body);
  void in_lanes_of_half(uint32_t half, const std::function<void()>& body);
  Value lane_in_group(bool spans_waves = false);
  void await_stores();
  void wait_for_group(bool awaits_stores = false);
  void allocate_exports(Value vertices, Value primitives);
  void export_primitive(Value primitive);
  void lower_first_half();
  void lower_control_shader();
  void assemble_primitives_with_ids();
  void lower_last_vertex_shader();
  Value primitive_ending_at(Value strip_position);
  void lower_geometry_shader();

  // legacy.cpp
  void lower_hardware_vertex_shader();
  void send_geometry_message(uint32_t message);
  Value geometry_ring();
  void lower_legacy_geometry_shader();
  void store_in_geometry_ring(Value store);
  void lower_copy_shader();

  // outputs.cpp
  Components parameter(uint32_t n);
  void store_parameters();
  void export_positions();
  void export_vertex();
  void export_pixel();
  Components pack_color(const ColorExport& color);
  void emit_export(uint64_t fields, const Components& values);
  Value output(uint32_t slot, uint32_t component, Value otherwise);

  [[nodiscard]] bool chip_has(enc::Feature feature) const { return pipeline_.chip.has(feature); }
  Value native(enc::Opcode opcode, Value x, Value y = ir::kNone, Value z = ir::kNone) {
    return b.emit(LowOp::Native, ir::k32, {x, y, z}, low_field::kOpcode(opcode));
  }
  Value bit_field(Value word, uint32_t offset, uint32_t width) {
    return b.alu(ir::Op::UBitField, word, b.word(offset), b.word(width));
  }

  const ir::Shader& shader_;
  const PipelineAbi& pipeline_;
  const StageAbi& abi_;
  bool helpers_running_ = false;
  std::array<Components, ir::slot::kCount> outputs_{};
  std::vector<Value> waiting_stores_;
  std::vector<Value> loaded_quads_;
  std::vector<uint32_t> variable_offsets_;
  uint32_t private_bytes_ = 0;
};

}  // namespace kiln::amd
