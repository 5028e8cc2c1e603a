// The state of the lowering from High to Low. Each file of this folder defines one group of its functions.
#pragma once

#include <array>
#include <vector>

#include "isa/encoding/opcode.h"
#include "isa/lower/lower.h"

namespace kiln::isa {

class Lowering : public ir::Rebuilder {
 public:
  using Value = ir::Value;
  using Components = std::array<Value, 4>;

  Lowering(ir::Shader& shader, const PipelineAbi& pipeline, uint32_t wave_size, ir::Workspace& workspace,
           ir::Simplifier simplifier);
  Lowered take_result() { return {std::move(abi_), private_bytes_}; }

 private:
  // lower.cpp
  void visit_function() override;
  Value visit(Value value) override;
  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override;
  void bind_join(Value join, Values values) override;
  Value lower(Value value);
  Value without_helpers(Value value);
  Value for_each_descriptor(Value value);
  [[nodiscard]] Value find_end_of_helpers() const;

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
  Value argument(ir::Op bank, uint32_t number) { return b.emit(bank, ir::k32, {}, ir::field::kRegister(number)); }
  Value pixel_input(PixelInput input, uint32_t component = 0);
  Value lower_builtin(ir::Builtin builtin, uint32_t component);
  Value lower_pixel_builtin(ir::Builtin builtin, uint32_t component);
  Value lower_barycentric(Value value);
  Value lower_attribute(Value value);
  Value lower_vertex_input(uint32_t location, uint32_t component);

  // outputs.cpp
  void begin_ngg();
  void export_vertex();
  void export_pixel();
  Components pack_color(const ColorExport& color);
  void emit_export(uint64_t fields, const Components& values);
  Value output(uint32_t slot, uint32_t component, Value otherwise);

  Value native(enc::Opcode opcode, Value x, Value y = ir::kNone, Value z = ir::kNone) {
    return b.emit(ir::Op::Native, ir::k32, {x, y, z}, ir::field::kOpcode(opcode));
  }
  Value bit_field(Value word, uint32_t offset, uint32_t width) {
    return b.alu(ir::Op::UBitField, word, b.word(offset), b.word(width));
  }

  const ir::Shader& shader_;
  const PipelineAbi& pipeline_;
  StageAbi abi_;
  bool helpers_running_ = false;
  std::array<Components, ir::slot::kCount> outputs_{};
  std::vector<uint32_t> variable_offsets_;
  uint32_t private_bytes_ = 0;
};

}  // namespace kiln::isa
