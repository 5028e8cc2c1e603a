#include "cli/run/check/writer.h"

#include <algorithm>

namespace kiln::cli::run::check {
namespace {

/// The run-time functions need the storage class StorageBuffer.
constexpr uint32_t kOldestVersion = 0x10300;
/// From here on an entry point lists all the global variables that it uses, and not only its inputs and outputs.
constexpr uint32_t kVersionThatListsAll = 0x10400;

void append(Words& words, const Instruction& inst) {
  const size_t first = words.size();
  words.push_back(word(inst.op));
  if (inst.type != 0) words.push_back(inst.type);
  if (inst.result != 0) words.push_back(inst.result);
  words.insert(words.end(), inst.operands.begin(), inst.operands.end());
  words[first] |= static_cast<uint32_t>(words.size() - first) << spv::WordCountShift;
}

Words string_words(std::string_view text) {
  Words words(text.size() / 4 + 1);
  for (size_t n = 0; n < text.size(); ++n) words[n / 4] |= uint32_t{static_cast<uint8_t>(text[n])} << n % 4 * 8;
  return words;
}

Words key_of(spv::Op op, Id type, const Words& operands) {
  Words key = operands;
  key.push_back(word(op));
  key.push_back(type);
  return key;
}

}  // namespace

Writer::Writer(const Source& source) : source_(source), bound_(source.module.bound()), glsl_set_(new_id()) {
  imports_.push_back({.op = spv::Op::OpExtInstImport, .result = glsl_set_, .operands = string_words("GLSL.std.450")});
  for (const Instruction& inst : source.module.declarations()) take_over(inst);
  uint_type_ = declare(spv::Op::OpTypeInt, 0, {32, 0});
  // The source may only store these types, whereas the checks compute with them.
  if (declared_.contains(key_of(spv::Op::OpTypeFloat, 0, {16}))) require(spv::Capability::Float16);
  for (uint32_t is_signed : {0, 1}) {
    if (declared_.contains(key_of(spv::Op::OpTypeInt, 0, {16, is_signed}))) require(spv::Capability::Int16);
    if (declared_.contains(key_of(spv::Op::OpTypeInt, 0, {8, is_signed}))) require(spv::Capability::Int8);
  }
}

void Writer::take_over(const Instruction& inst) {
  using enum spv::Op;
  switch (inst.op) {
    case OpCapability: capabilities_.insert(inst[0]); return;
    case OpExtension: return extensions_.push_back(inst);
    case OpExtInstImport: return imports_.push_back(inst);
    case OpMemoryModel: memory_model_ = inst; return;
    case OpVariable: return variables_.push_back(inst);
    case OpExecutionMode:
    case OpExecutionModeId:
      if (inst[0] == source_.entry_function()) modes_.push_back(inst);
      return;
    case OpDecorate:
    case OpDecorateId:
    case OpDecorateString: {
      const Id function = source_.module[inst[0]].function;
      if (function == 0 || std::ranges::count(source_.functions, function) != 0) annotations_.push_back(inst);
      return;
    }
    case OpMemberDecorate:
    case OpMemberDecorateString:
    case OpDecorationGroup:
    case OpGroupDecorate:
    case OpGroupMemberDecorate: return annotations_.push_back(inst);
    case OpEntryPoint:
    case OpString:
    case OpSourceContinued:
    case OpSourceExtension:
    case OpName:
    case OpMemberName:
    case OpModuleProcessed: return;
    case OpUndef:
      // A trial must not compute with undefined values itself: the simulator would stop it.
      if (!source_.types[inst.type].holds_only_numbers) return append(declarations_, inst);
      return append(declarations_, {.op = OpConstantNull, .type = inst.type, .result = inst.result});
    case OpTypeVoid:
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector:
    case OpTypeFunction: declared_[key_of(inst.op, 0, inst.operands)] = inst.result; [[fallthrough]];
    default: return append(declarations_, inst);
  }
}

Id Writer::declare(spv::Op op, Id type, const Words& operands) {
  Id& id = declared_[key_of(op, type, operands)];
  if (id == 0) {
    id = new_id();
    append(declarations_, {.op = op, .type = type, .result = id, .operands = operands});
  }
  return id;
}

Id Writer::declare_distinct(spv::Op op, const Words& operands) {
  const Id id = new_id();
  append(declarations_, {.op = op, .result = id, .operands = operands});
  return id;
}

Id Writer::variable(spv::StorageClass storage, Id type, Id initialiser) {
  Instruction inst{
      .op = spv::Op::OpVariable, .type = pointer_type(storage, type), .result = new_id(), .operands = {word(storage)}};
  if (initialiser != 0) inst.operands.push_back(initialiser);
  storage == spv::StorageClass::Function ? emit(inst) : variables_.push_back(inst);
  return inst.result;
}

void Writer::initialise(Id variable, Id value) {
  std::ranges::find(variables_, variable, &Instruction::result)->operands.push_back(value);
}

Id Writer::emit(spv::Op op, Id type, const Words& operands) {
  const Id result = type != 0 ? new_id() : 0;
  emit({.op = op, .type = type, .result = result, .operands = operands});
  return result;
}

void Writer::emit(const Instruction& inst) { append(code_, inst); }

Id Writer::part_of(Id value, const Type& type, uint32_t n) {
  return type.is_scalar() ? value : emit(spv::Op::OpCompositeExtract, type.part(n).id, {value, n});
}

void Writer::for_each_scalar(Id value, const Type& type, const std::function<void(Id, const Type&)>& visit) {
  if (type.is_scalar()) return visit(value, type);
  for (uint32_t n = 0; n < type.length; ++n) for_each_scalar(part_of(value, type, n), type.part(n), visit);
}

Instruction Writer::entry_point() const {
  Instruction inst = *source_.entry_point;
  const bool lists_all = source_.module.version() >= kVersionThatListsAll;
  for (const Instruction& variable : variables_) {
    const bool is_interface =
        variable[0] == word(spv::StorageClass::Input) || variable[0] == word(spv::StorageClass::Output);
    const bool is_new = variable.result >= source_.module.bound();
    if (is_new && (lists_all || is_interface)) inst.operands.push_back(variable.result);
  }
  return inst;
}

Words Writer::finish() const {
  Words words{spv::MagicNumber, std::max(source_.module.version(), kOldestVersion), 0, bound_, 0};
  const auto append_all = [&](const std::vector<Instruction>& section) {
    for (const Instruction& inst : section) append(words, inst);
  };
  for (uint32_t capability : capabilities_) append(words, {.op = spv::Op::OpCapability, .operands = {capability}});
  append_all(extensions_);
  append_all(imports_);
  append_all({memory_model_, entry_point()});
  append_all(modes_);
  append_all(annotations_);
  words.insert(words.end(), declarations_.begin(), declarations_.end());
  append_all(variables_);
  words.insert(words.end(), code_.begin(), code_.end());
  return words;
}

}  // namespace kiln::cli::run::check
