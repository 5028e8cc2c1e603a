#include "spirv_in/translator.h"

#include <array>

#include "spirv_in/handlers.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

void ignore(Context&, Instruction) {}

constexpr Handling kOtherHandlers[] = {
    {spv::Op::OpNop, ignore},
    {spv::Op::OpLine, ignore},
    {spv::Op::OpNoLine, ignore},
    {spv::Op::OpAssumeTrueKHR, ignore},
    {spv::Op::OpExtInst, translate_extended},
    {newer::OpExtInstWithForwardRefsKHR, translate_extended},
    {spv::Op::OpVariable, translate_local_variable},
};

class HandlerTable {
 public:
  [[gnu::noinline]] HandlerTable() {
    core_.fill(refuse_instruction);
    for (std::span<const Handling> rows :
         {std::span<const Handling>(kOtherHandlers), access_handlers(), arithmetic_handlers(), atomic_handlers(),
          composite_handlers(), constant_handlers(), geometry_handlers(), image_handlers(), matrix_handlers(),
          subgroup_handlers(), variable_pointer_handlers()}) {
      for (const Handling& row : rows) add(row);
    }
  }

  [[nodiscard]] Handler find(spv::Op op) const {
    if (static_cast<size_t>(op) < core_.size()) return core_[static_cast<size_t>(op)];
    for (const Handling& row : extensions_) {
      if (op >= row.first && op <= row.last) return row.handler;
    }
    return refuse_instruction;
  }

 private:
  void add(const Handling& row) {
    if (static_cast<size_t>(row.last) >= core_.size()) return extensions_.push_back(row);
    for (auto op = static_cast<size_t>(row.first); op <= static_cast<size_t>(row.last); ++op) core_[op] = row.handler;
  }

  std::array<Handler, static_cast<size_t>(spv::Op::OpPtrDiff) + 1> core_{};
  std::vector<Handling> extensions_;
};

[[noreturn]] void rethrow_with_position(const Module& module, const Error& error) {
  throw Error(error.kind(), module.describe_position() + error.what());
}

}  // namespace

void translate_instruction(Context& context, Instruction inst) {
  static const HandlerTable table;
  table.find(inst.op())(context, inst);
}

std::vector<EntryPoint> list_entry_points(std::span<const uint32_t> words) {
  Module module;
  std::vector<EntryPoint> entry_points;
  try {
    module.reset(words);
    uint32_t refused = 0;
    for (uint32_t offset = kHeaderWords; offset < words.size();) {
      const Instruction inst = module.visit(offset);
      if (inst.op() == spv::Op::OpFunction) break;
      if (inst.op() == spv::Op::OpEntryPoint) {
        const std::optional<Stage> stage = stage_of(inst.get<spv::ExecutionModel>(1));
        if (stage) entry_points.push_back({*stage, inst.text(3)});
        if (!stage) refused = offset;
      }
      offset += inst.size();
    }
    if (entry_points.empty() && refused != 0) {
      unsupported("the stage " + name_of(module.visit(refused).get<spv::ExecutionModel>(1)));
    }
  } catch (const Error& error) {
    rethrow_with_position(module, error);
  }
  return entry_points;
}

Translator::Translator() : context_(std::make_unique<Context>()) {}
Translator::~Translator() = default;

void Translator::translate(const Input& input, ir::Builder& builder, ir::Shader& shader) {
  Context& context = *context_;
  try {
    context.reset(input, builder, shader);
    const uint32_t function = read_declarations(context)[2];
    if (input.sources != nullptr) context.source_lines = find_source_lines(input.words, *input.sources);
    declare_globals(context);
    if (input.stage == Stage::Geometry) declare_vertex_counters(context);
    translate_entry_point(context, function);
    builder.float_flags = 0;
    shader.body.current_line = {};
    store_outputs(context);
    flag_read_only_loads(context);
    context.locals.finish(shader.variables);
  } catch (const Error& error) {
    rethrow_with_position(context.module, error);
  }
}

}  // namespace kiln::spirv_in
