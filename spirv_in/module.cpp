#include "spirv_in/module.h"

#include <cstring>

#include "ir/diagnostic.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxIdBound = 0x3fffff;  // SPIR-V's universal limit.
constexpr uint32_t kMaxModuleWords = 1U << 28;

uint16_t quality_of(spv::Decoration decoration) {
  using enum spv::Decoration;
  switch (decoration) {
    case Block: return quality::kBlock;
    case BufferBlock: return quality::kBufferBlock;
    case RowMajor: return quality::kRowMajor;
    case Flat: return quality::kFlat;
    case NoPerspective: return quality::kNoPerspective;
    case Centroid: return quality::kCentroid;
    case Sample: return quality::kSample;
    case Invariant: return quality::kInvariant;
    case NonWritable: return quality::kNonWritable;
    case Aliased: return quality::kAliased;
    case Restrict: return quality::kRestrict;
    case Patch: return quality::kPatch;
    case Coherent:
    case Volatile: return quality::kCoherent;
    default: return 0;
  }
}

uint32_t Decorations::*field_of(spv::Decoration decoration) {
  using enum spv::Decoration;
  switch (decoration) {
    case BuiltIn: return &Decorations::builtin;
    case Location: return &Decorations::location;
    case Component: return &Decorations::component;
    case Index: return &Decorations::index;
    case DescriptorSet: return &Decorations::set;
    case Binding: return &Decorations::binding;
    case Offset: return &Decorations::offset;
    case ArrayStride:
    case MatrixStride: return &Decorations::stride;
    case SpecId: return &Decorations::specialization_id;
    case FPRoundingMode: return &Decorations::rounding;
    default: return nullptr;
  }
}

/// "file:line: " from the OpLine that applies at the position, or nothing. The words before it are whole instructions.
std::string source_line(Words words, uint32_t position) {
  uint32_t line = 0;
  for (uint32_t at = kHeaderWords; at < position; at += Instruction(words, at).size()) {
    const Instruction inst(words, at);
    if (inst.op() == spv::Op::OpLine && inst.size() > 2) line = at;
    if (inst.op() == spv::Op::OpNoLine || inst.op() == spv::Op::OpLabel) line = 0;
  }
  for (uint32_t at = kHeaderWords; at < line; at += Instruction(words, at).size()) {
    const Instruction inst(words, at);
    if (inst.op() == spv::Op::OpString && inst.optional(1) == words[line + 1]) {
      return inst.text(2) + ':' + std::to_string(words[line + 2]) + ": ";
    }
  }
  return {};
}

}  // namespace

void malformed(const char* cause) { bad_input(cause); }

std::string Instruction::text(uint32_t n) const {
  const Words rest = from(n);
  const std::string_view letters(reinterpret_cast<const char*>(rest.data()), rest.size_bytes());
  return std::string(letters.substr(0, letters.find('\0')));
}

void Decorations::apply(Words module, uint32_t at) {
  const Instruction inst(module, at);
  if (inst.op() == spv::Op::OpName) {
    name = at;
    return;
  }
  const uint32_t word = inst.op() == spv::Op::OpMemberDecorate ? 3 : 2;
  const auto decoration = inst.get<spv::Decoration>(word);
  qualities |= quality_of(decoration);
  if (const auto field = field_of(decoration)) this->*field = inst[word + 1];
}

void Module::reset(Words module_words) {
  words = module_words;
  position = 0;
  work_ = 0;
  require(words.size() >= kHeaderWords, "the module is shorter than a SPIR-V header");
  require(words.size() <= kMaxModuleWords, "the module is larger than the limit of 1 GiB");
  require(words[0] == spv::MagicNumber, "the module does not start with SPIR-V's magic number");
  const uint32_t major = words[1] >> 16;
  const uint32_t minor = (words[1] >> 8) & 0xff;
  if (major != 1 || minor > 6) unsupported("SPIR-V " + std::to_string(major) + '.' + std::to_string(minor));
  require(words[3] <= kMaxIdBound, "the id bound is above SPIR-V's limit of 4194303");
  bound_ = 0;
  if (ids_.size() < words[3]) ids_.resize(words[3]);
  bound_ = words[3];
  if (bound_ != 0) std::memset(static_cast<void*>(ids_.data()), 0, bound_ * sizeof(Id));
  annotations_.assign(1, Annotation{});
  blocks.clear();
  functions.clear();
  mentions.clear();
  globals.clear();
}

void Module::wrong_kind(uint32_t id, const char* what) { bad_input('%' + std::to_string(id) + " is not " + what); }

void Module::annotate(uint32_t id, uint32_t member, uint32_t offset) {
  Id& entry = (*this)[id];
  annotations_.push_back({entry.annotations, member, offset});
  entry.annotations = static_cast<uint32_t>(annotations_.size() - 1);
}

void Module::apply_group(uint32_t group, uint32_t id, uint32_t member) {
  (*this)[id].exact |= (*this)[group].exact;
  for_each_annotation(group, [&](uint32_t, uint32_t offset) {
    spend(sizeof(Annotation) / sizeof(uint32_t));
    if (Instruction(words, offset).op() != spv::Op::OpName) annotate(id, member, offset);
  });
}

Decorations Module::decorations(uint32_t id) {
  Decorations result;
  for_each_annotation(id, [&](uint32_t member, uint32_t offset) {
    if (member == kAbsent) result.apply(words, offset);
  });
  return result;
}

std::string Module::name(const Decorations& decorations) const {
  return decorations.name == 0 ? std::string() : Instruction(words, decorations.name).text(2);
}

std::string Module::describe_position() const {
  if (position == 0) return {};
  const auto op = static_cast<spv::Op>(words[position] & spv::OpCodeMask);
  return source_line(words, position) + "word " + std::to_string(position) + " (" + name_of(op) + "): ";
}

}  // namespace kiln::spirv_in
