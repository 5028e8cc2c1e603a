#include "cli/folder/interface.h"

#include <algorithm>
#include <map>
#include <optional>
#include <spirv/unified1/spirv.hpp11>
#include <tuple>
#include <unordered_map>

#include "ir/pipeline_state.h"

namespace kiln::cli {
namespace {

/// By spv::ExecutionModel.
constexpr Stage kStagesByModel[] = {Stage::Vertex, Stage::TessControl, Stage::TessEval, Stage::Geometry,
                                    Stage::Fragment};

/// The low bits of a descriptor's number, which hold its type.
constexpr uint32_t kTypeBits = 8;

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
    for (auto* list : {&result_.inputs, &result_.outputs, &result_.descriptors}) std::ranges::sort(*list);
    return steps_ > kMaxSteps ? StageInterface() : result_;
  }

 private:
  static constexpr uint32_t kWhole = ~0U;  // In the place of a member's number.
  /// Far above the 32 locations of a real shader. It ends the walk over a type that is huge, or contains itself.
  static constexpr uint32_t kMaxSteps = 4096;

  bool take_entry_point(Declaration inst) {
    if (result_.stage != Stage::Compute || inst[1] >= std::size(kStagesByModel)) return false;
    result_.stage = kStagesByModel[inst[1]];
    return true;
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
    uint32_t type = declarations_[inst[1]][3];
    if (const std::optional<uint32_t> binding = decoration(id, kWhole, spv::Decoration::Binding)) {
      const uint64_t set = decoration(id, kWhole, spv::Decoration::DescriptorSet).value_or(0);
      const uint64_t place = set << 32 | *binding;
      result_.descriptors.push_back(place << kTypeBits | static_cast<uint64_t>(descriptor_type(storage, type)));
    }
    const bool is_input = storage == spv::StorageClass::Input;
    if (!is_input && storage != spv::StorageClass::Output) return;
    const bool is_arrayed = is_input && has_trait(result_.stage, stage_trait::kArrayedInputs);
    if (is_arrayed && is_array(type)) type = declarations_[type][2];
    varyings_ = is_input ? &result_.inputs : &result_.outputs;
    location_.reset();
    add_decorated(type, id, kWhole);
  }

  bool is_array(uint32_t type) {
    const spv::Op op = declarations_[type].op();
    return op == spv::Op::OpTypeArray || op == spv::Op::OpTypeRuntimeArray;
  }

  /// A sampler and a sampled image count as the combined descriptor, which serves both.
  DescriptorType descriptor_type(spv::StorageClass storage, uint32_t type) {
    using enum DescriptorType;
    while (is_array(type) && ++steps_ <= kMaxSteps) type = declarations_[type][2];
    if (storage == spv::StorageClass::StorageBuffer || decoration(type, kWhole, spv::Decoration::BufferBlock))
      return StorageBuffer;
    if (storage != spv::StorageClass::UniformConstant) return UniformBuffer;
    Declaration image = declarations_[type];
    if (image.op() == spv::Op::OpTypeSampledImage) image = declarations_[image[2]];
    const auto dimension = static_cast<spv::Dim>(image[3]);
    const bool is_storage = image[7] == 2;
    if (dimension == spv::Dim::SubpassData) return InputAttachment;
    if (dimension == spv::Dim::Buffer) return is_storage ? StorageTexelBuffer : UniformTexelBuffer;
    return is_storage ? StorageImage : CombinedImageSampler;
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
      varyings_->push_back(uint64_t{*location_} << 32 | shape);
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
  std::vector<uint64_t>* varyings_ = nullptr;  // Where the variable in hand is listed.
  std::optional<uint32_t> location_;           // Its next one.
  uint32_t steps_ = 0;
};

bool disagree_on_a_binding(const StageInterface& left, const StageInterface& right) {
  const auto place_of = [](uint64_t descriptor) { return descriptor >> kTypeBits; };
  return std::ranges::any_of(left.descriptors, [&](uint64_t each) {
    return std::ranges::binary_search(right.descriptors, place_of(each), {}, place_of) &&
           !std::ranges::binary_search(right.descriptors, each);
  });
}

}  // namespace

StageInterface read_interface(std::span<const uint32_t> words) { return InterfaceScanner().scan(words); }

bool fit_together(const StageInterface& earlier, const StageInterface& later) {
  return pipeline_position(earlier.stage) < pipeline_position(later.stage) && !later.inputs.empty() &&
         std::ranges::includes(earlier.outputs, later.inputs) && !disagree_on_a_binding(earlier, later);
}

bool leaves_input_unfed(const StageInterface& earlier, const StageInterface& later) {
  const auto location_of = [](uint64_t varying) { return varying >> 32; };
  return std::ranges::any_of(later.inputs, [&](uint64_t input) {
    return !std::ranges::binary_search(earlier.outputs, location_of(input), {}, location_of);
  });
}

}  // namespace kiln::cli
