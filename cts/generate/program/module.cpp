#include "cts/generate/program/module.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

constexpr uint32_t kVersion16 = 0x10600;
constexpr size_t kLoopPhiWords = 7;

void append(Words& to, const Words& words) { to.insert(to.end(), words.begin(), words.end()); }

void write(Words& to, spv::Op op, std::initializer_list<uint32_t> first, const Words& rest = {}) {
  to.push_back((1 + first.size() + rest.size()) << spv::WordCountShift | word(op));
  to.insert(to.end(), first);
  append(to, rest);
}

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

Words variable_operands(spv::StorageClass storage, Id initializer) {
  return initializer == 0 ? Words{word(storage)} : Words{word(storage), initializer};
}

Function::Block* common_dominator(Function::Block* first, Function::Block* second) {
  while (first != second) {
    Function::Block*& deeper = first->depth > second->depth ? first : second;
    deeper = deeper->dominator;
  }
  return first;
}

}  // namespace

void Module::annotate(spv::Op op, const Words& operands) { write(annotations_, op, {}, operands); }

void Module::decorate(Id id, spv::Decoration decoration, Words operands) {
  operands.insert(operands.begin(), {id, word(decoration)});
  annotate(OpDecorate, operands);
}

Id Module::declare_distinct(spv::Op op, Id result_type, const Words& operands) {
  const Id id = fresh();
  result_type == 0 ? write(declarations_, op, {id}, operands) : write(declarations_, op, {result_type, id}, operands);
  return id;
}

Id Module::declare(spv::Op op, Id result_type, const Words& operands) {
  Words key;
  key.reserve(operands.size() + 2);
  write(key, op, {result_type}, operands);
  Id& id = declared_[std::move(key)];
  if (id == 0) id = declare_distinct(op, result_type, operands);
  return id;
}

Id Module::type(Type type) {
  using enum spv::Capability;
  if (type.count > 1) return declare(OpTypeVector, 0, {this->type(type.scalar()), type.count});
  if (type.kind == Kind::Bool) return declare(OpTypeBool, 0, {});
  if (type.kind == Kind::Float) {
    if (type.bits != 32) require(type.bits == 16 ? Float16 : Float64);
    return declare(OpTypeFloat, 0, {type.bits});
  }
  if (type.bits != 32) require(type.bits == 8 ? Int8 : type.bits == 16 ? Int16 : Int64);
  return declare(OpTypeInt, 0, {type.bits, 0});
}

Id Module::pointer(spv::StorageClass storage, Id pointee) {
  return declare(OpTypePointer, 0, {word(storage), pointee});
}

Id Module::constant(Type type, uint64_t bits) {
  const Id type_id = this->type(type);
  bits &= type.mask();
  if (type.count > 1) return declare(OpConstantComposite, type_id, Words(type.count, constant(type.scalar(), bits)));
  if (type.kind == Kind::Bool) return declare(bits != 0 ? OpConstantTrue : OpConstantFalse, type_id, {});
  return declare(OpConstant, type_id, type.bits == 64 ? Words{word(bits), word(bits >> 32)} : Words{word(bits)});
}

Id Module::global(spv::StorageClass storage, Id pointee, Id initializer) {
  return globals_.emplace_back(
      declare_distinct(OpVariable, pointer(storage, pointee), variable_operands(storage, initializer)));
}

Words Module::finish(spv::ExecutionModel model, Id main, Words execution_mode) const {
  Words words{spv::MagicNumber, kVersion16, 0, bound_, 0};
  for (const spv::Capability capability : capabilities_) write(words, OpCapability, {word(capability)});
  write(words, OpExtInstImport, {kGlslInstructions}, literal("GLSL.std.450"));
  const bool has_addresses = capabilities_.contains(spv::Capability::PhysicalStorageBufferAddresses);
  const auto addressing = has_addresses ? spv::AddressingModel::PhysicalStorageBuffer64 : spv::AddressingModel::Logical;
  write(words, OpMemoryModel, {word(addressing), word(spv::MemoryModel::GLSL450)});
  Words entry_point = literal("main");
  append(entry_point, globals_);
  write(words, OpEntryPoint, {word(model), main}, entry_point);
  if (!execution_mode.empty()) write(words, OpExecutionMode, {main}, execution_mode);
  for (const Words* section : {&annotations_, &declarations_, &functions_}) append(words, *section);
  return words;
}

Function::Function(Module& module, Id result_type, const Words& parameter_types)
    : module_(module), id_(module.fresh()) {
  Words signature{result_type};
  append(signature, parameter_types);
  write(head_, OpFunction, {result_type, id_, 0, module.declare(OpTypeFunction, 0, signature)});
  for (const Id type : parameter_types)
    write(head_, OpFunctionParameter, {type, parameters_.emplace_back(module.fresh())});
  current_ = entered_.emplace_back(new_block());
}

Id Function::emit(spv::Op op, Id type, const Words& operands) {
  const Id id = module_.fresh();
  write(current_->code, op, {type, id}, operands);
  return id;
}

void Function::emit_effect(spv::Op op, const Words& operands) { write(current_->code, op, {}, operands); }

Id Function::variable(Id pointee, Id initializer) {
  constexpr auto kStorage = spv::StorageClass::Function;
  const Id id = module_.fresh();
  write(variables_, OpVariable, {module_.pointer(kStorage, pointee), id}, variable_operands(kStorage, initializer));
  return id;
}

Function::Block* Function::new_block() {
  return &blocks_.emplace_back(Block{module_.fresh(), registers.size(), current_});
}

void Function::end_block(spv::Op op, const Words& operands, const std::vector<Block*>& targets) {
  emit_effect(op, operands);
  for (Block* target : targets) {
    if (!target->edges.empty() && target->edges.back().from == current_) continue;
    Words& values = target->edges.emplace_back(Block::Edge{current_}).registers;
    for (size_t n = 0; n < target->register_count; ++n) values.push_back(registers[n].value);
  }
  current_ = nullptr;
}

void Function::enter(Block* block) {
  current_ = entered_.emplace_back(block);
  registers.resize(block->register_count);
  if (block->edges.empty()) return end_block(OpUnreachable, {});
  block->dominator = block->edges[0].from;
  for (const Block::Edge& edge : block->edges) block->dominator = common_dominator(block->dominator, edge.from);
  block->depth = block->dominator->depth + 1;
  for (size_t n = 0; n < registers.size(); ++n) {
    Id& value = registers[n].value = block->edges[0].registers[n];
    if (std::ranges::all_of(block->edges, [&](const Block::Edge& edge) { return edge.registers[n] == value; }))
      continue;
    Words operands;
    for (const Block::Edge& edge : block->edges) append(operands, {edge.registers[n], edge.from->label});
    value = emit(OpPhi, registers[n].type, operands);
  }
}

void Function::enter_loop(Block* header) {
  jump(header);
  enter(header);
  for (auto& [type, value] : registers) value = emit(OpPhi, type, {value, header->dominator->label, value, 0});
}

void Function::close_loop(Block* header, Block* continue_target) {
  const bool repeats = header->edges.size() > 1;
  if (!repeats) {
    continue_target->code.clear();
    write(continue_target->code, OpBranch, {header->label});
  }
  for (size_t n = 0; n < header->register_count; ++n) {
    const size_t end = (n + 1) * kLoopPhiWords;
    if (repeats) header->code[end - 2] = header->edges[1].registers[n];
    header->code[end - 1] = (repeats ? header->edges[1].from : continue_target)->label;
  }
}

void Function::finish(Random* order) {
  if (order) {
    std::map<const Block*, uint32_t> ranks;
    for (const Block* block : entered_) ranks[block] = ranks[block->dominator] + order->between(1, 100);
    std::ranges::stable_sort(entered_, {}, [&](const Block* block) { return ranks[block]; });
  }
  Words code = head_;
  for (const Block* block : entered_) {
    write(code, OpLabel, {block->label});
    if (!block->dominator) append(code, variables_);
    append(code, block->code);
  }
  write(code, OpFunctionEnd, {});
  module_.add_function(code);
}

}  // namespace kiln::cts::generate
