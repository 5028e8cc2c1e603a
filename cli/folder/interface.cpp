#include "cli/folder/interface.h"

#include <algorithm>
#include <map>
#include <optional>
#include <spirv/unified1/spirv.hpp11>
#include <tuple>
#include <unordered_map>

namespace kiln::cli {
namespace {

/// An instruction, whose words beyond the last read as 0.
struct Declaration {
  std::span<const uint32_t> words;

  uint32_t operator[](size_t index) const { return index < words.size() ? words[index] : 0; }
  [[nodiscard]] spv::Op op() const { return static_cast<spv::Op>((*this)[0] & spv::OpCodeMask); }
};

class InterfaceScanner {
 public:
  StageInterface scan(std::span<const uint32_t> words) {
    constexpr size_t kHeaderWords = 5;
    for (std::span rest = words.subspan(std::min(kHeaderWords, words.size())); !rest.empty();) {
      const Declaration inst{rest.first(std::clamp<size_t>(rest[0] >> spv::WordCountShift, 1, rest.size()))};
      rest = rest.subspan(inst.words.size());
      if (inst.op() == spv::Op::OpFunction) break;
      if (inst.op() == spv::Op::OpEntryPoint && !take_entry_point(inst)) return {};
      take_declaration(inst);
    }
    for (auto* list : {&result_.varyings, &result_.buffers, &result_.images}) std::ranges::sort(*list);
    return steps_ > kMaxSteps ? StageInterface() : result_;
  }

 private:
  static constexpr uint32_t kWhole = ~0U;  // In the place of a member's number.
  /// Far above the 32 locations of a real shader. It ends the walk over a type that is huge, or contains itself.
  static constexpr uint32_t kMaxSteps = 4096;

  bool take_entry_point(Declaration inst) {
    if (result_.stage != Stage::Compute) return false;
    const auto model = static_cast<spv::ExecutionModel>(inst[1]);
    if (model == spv::ExecutionModel::Vertex) result_.stage = Stage::Vertex;
    if (model == spv::ExecutionModel::Fragment) result_.stage = Stage::Fragment;
    return result_.stage != Stage::Compute;
  }

  void take_declaration(Declaration inst) {
    using enum spv::Op;
    const spv::Op op = inst.op();
    if (op == OpDecorate) decorations_[{inst[1], kWhole, inst[2]}] = inst[3];
    if (op == OpMemberDecorate) decorations_[{inst[1], inst[2], inst[3]}] = inst[4];
    if (op >= OpTypeVoid && op <= OpTypePointer) declarations_[inst[1]] = inst;
    if (op == OpConstant || op == OpSpecConstant) declarations_[inst[2]] = inst;
    if (op == OpVariable) take_variable(inst);
  }

  void take_variable(Declaration inst) {
    const uint32_t id = inst[2];
    const auto storage = static_cast<spv::StorageClass>(inst[3]);
    if (const std::optional<uint32_t> binding = decoration(id, kWhole, spv::Decoration::Binding)) {
      const uint64_t set = decoration(id, kWhole, spv::Decoration::DescriptorSet).value_or(0);
      (storage == spv::StorageClass::UniformConstant ? result_.images : result_.buffers)
          .push_back(set << 32 | *binding);
    }
    const auto facing = result_.stage == Stage::Vertex ? spv::StorageClass::Output : spv::StorageClass::Input;
    if (storage != facing) return;
    location_.reset();
    add_decorated(declarations_[inst[1]][3], id, kWhole);
  }

  void add_decorated(uint32_t type, uint32_t id, uint32_t member) {
    if (decoration(id, member, spv::Decoration::BuiltIn)) return;
    if (const std::optional<uint32_t> location = decoration(id, member, spv::Decoration::Location))
      location_ = location;
    add_varying(type, decoration(id, member, spv::Decoration::Component).value_or(0));
  }

  void add_varying(uint32_t type_id, uint32_t component) {
    if (++steps_ > kMaxSteps) return;
    const Declaration type = declarations_[type_id];
    if (type.op() == spv::Op::OpTypeStruct) {
      for (uint32_t member = 0; member + 2 < type.words.size(); ++member)
        add_decorated(type[member + 2], type_id, member);
    } else if (type.op() == spv::Op::OpTypeArray || type.op() == spv::Op::OpTypeMatrix) {
      const uint32_t count = type.op() == spv::Op::OpTypeArray ? declarations_[type[3]][3] : type[3];
      for (uint32_t n = 0; n < count && steps_ <= kMaxSteps; ++n) add_varying(type[2], component);
    } else if (location_) {
      const bool is_vector = type.op() == spv::Op::OpTypeVector;
      const Declaration scalar = is_vector ? declarations_[type[2]] : type;
      const uint32_t count = is_vector ? type[3] : 1;
      const uint32_t bits = scalar[2];
      const uint32_t shape = (scalar.op() == spv::Op::OpTypeFloat ? 1 << 24 : 0) | bits << 16 | count << 8 | component;
      result_.varyings.push_back(uint64_t{*location_} << 32 | shape);
      *location_ += bits == 64 && count > 2 ? 2 : 1;
    }
  }

  [[nodiscard]] std::optional<uint32_t> decoration(uint32_t id, uint32_t member, spv::Decoration kind) const {
    const auto found = decorations_.find({id, member, static_cast<uint32_t>(kind)});
    return found != decorations_.end() ? std::optional(found->second) : std::nullopt;
  }

  StageInterface result_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> decorations_;  // By id, member and kind.
  std::unordered_map<uint32_t, Declaration> declarations_;
  std::optional<uint32_t> location_;  // The next one of the variable in hand.
  uint32_t steps_ = 0;
};

bool share_any(const std::vector<uint64_t>& left, const std::vector<uint64_t>& right) {
  return std::ranges::any_of(left, [&](uint64_t each) { return std::ranges::binary_search(right, each); });
}

}  // namespace

StageInterface read_interface(std::span<const uint32_t> words) { return InterfaceScanner().scan(words); }

bool fit_together(const StageInterface& vertex, const StageInterface& fragment) {
  return vertex.stage == Stage::Vertex && fragment.stage == Stage::Fragment && !fragment.varyings.empty() &&
         std::ranges::includes(vertex.varyings, fragment.varyings) && !share_any(vertex.buffers, fragment.images) &&
         !share_any(vertex.images, fragment.buffers);
}

}  // namespace kiln::cli
