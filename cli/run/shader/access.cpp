// Pointers, images and samplers are handles: each is derived from others, and in the end from a variable. The first
// walk records those derivations and what is done to each handle. Then each use flows back to its origins.
#include "cli/run/shader/access.h"

#include <set>

namespace kiln::cli::run {
namespace {

constexpr Access kQuery{true};
constexpr Access kRead{true, true};
constexpr Access kWrite{true, false, true};
constexpr Access kUpdate{true, true, true};
constexpr Access kComparison{true, true, false, true};

/// Instructions that take one handle, as a range of opcodes.
struct HandleUse {
  spv::Op first;
  spv::Op last;
  uint32_t operand;
  Access access;
};

constexpr auto kHandleUses = std::to_array<HandleUse>({
    {spv::OpStore, spv::OpStore, 0, kWrite},
    {spv::OpImageWrite, spv::OpImageWrite, 0, kWrite},
    {spv::OpAtomicStore, spv::OpAtomicStore, 0, kWrite},
    {spv::OpAtomicLoad, spv::OpAtomicLoad, 2, kRead},
    {spv::OpAtomicExchange, spv::OpAtomicXor, 2, kUpdate},
    {spv::OpAtomicFMinEXT, spv::OpAtomicFMaxEXT, 2, kUpdate},
    {spv::OpAtomicFAddEXT, spv::OpAtomicFAddEXT, 2, kUpdate},
    {spv::OpArrayLength, spv::OpArrayLength, 2, kQuery},
    {spv::OpImageQuerySizeLod, spv::OpImageQuerySamples, 2, kQuery},
    {spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleDrefExplicitLod, 2, kComparison},
    {spv::OpImageSampleProjDrefImplicitLod, spv::OpImageSampleProjDrefExplicitLod, 2, kComparison},
    {spv::OpImageDrefGather, spv::OpImageDrefGather, 2, kComparison},
    {spv::OpImageSampleImplicitLod, spv::OpImageRead, 2, kRead},
});

/// Their operands after the result are handles or indices, and the result is a handle if the first is.
constexpr std::array kDerivations = {spv::OpAccessChain,
                                     spv::OpInBoundsAccessChain,
                                     spv::OpPtrAccessChain,
                                     spv::OpImageTexelPointer,
                                     spv::OpSampledImage,
                                     spv::OpImage,
                                     spv::OpCopyObject,
                                     spv::OpSelect,
                                     spv::OpPhi};

/// They use no handle, and have literals that could be mistaken for one.
constexpr std::array kWithLiterals = {spv::OpLine,           spv::OpSwitch,          spv::OpExtInst,
                                      spv::OpVectorShuffle,  spv::OpCompositeInsert, spv::OpCompositeExtract,
                                      spv::OpSelectionMerge, spv::OpLoopMerge,       spv::OpVariable};

class AccessFinder {
 public:
  std::map<uint32_t, Access> find(std::span<const Instruction> module) {
    for (const Instruction& instruction : module) declare(instruction);
    const auto code = std::ranges::find(module, spv::OpFunction, &Instruction::op);
    std::for_each(code, module.end(), [&](const Instruction& instruction) { visit(instruction); });
    for (const auto& [id, access] : uses_) {
      std::set<uint32_t> seen;
      spread(id, access, seen);
    }
    return std::move(accesses_);
  }

 private:
  void declare(const Instruction& instruction) {
    switch (instruction.op) {
      case spv::OpTypeImage:
      case spv::OpTypeSampler:
      case spv::OpTypeSampledImage: opaque_types_.insert(instruction[0]); break;
      case spv::OpTypeArray:
        if (opaque_types_.contains(instruction[1])) opaque_types_.insert(instruction[0]);
        break;
      case spv::OpVariable: handles_.insert(instruction[1]); break;
      case spv::OpFunction: function_ = instruction[1]; break;
      case spv::OpFunctionParameter:
        parameters_[function_].push_back(instruction[1]);
        handles_.insert(instruction[1]);
        break;
      default: break;
    }
  }

  void derive(uint32_t result, std::span<const uint32_t> origins) {
    for (const uint32_t origin : origins) {
      if (!handles_.contains(origin)) continue;
      origins_[result].push_back(origin);
      handles_.insert(result);
    }
  }

  void visit(const Instruction& instruction) {
    const spv::Op op = instruction.op;
    const auto* use =
        std::ranges::find_if(kHandleUses, [&](const HandleUse& each) { return op >= each.first && op <= each.last; });
    if (use != kHandleUses.end()) {
      uses_[instruction[use->operand]] |= use->access;
      // A handle that is stored could come back anywhere.
      if (op == spv::OpStore && origins_.contains(instruction[1])) uses_[instruction[1]] |= kUpdate;
    } else if (op == spv::OpLoad && !opaque_types_.contains(instruction[0])) {
      uses_[instruction[2]] |= kRead;
    } else if (op == spv::OpLoad) {
      derive(instruction[1], std::array{instruction[2]});
    } else if (op == spv::OpCopyMemory) {
      uses_[instruction[0]] |= kWrite;
      uses_[instruction[1]] |= kRead;
    } else if (op == spv::OpFunctionCall) {
      const std::vector<uint32_t>& parameters = parameters_[instruction[2]];
      for (size_t i = 0; i < parameters.size(); ++i) derive(parameters[i], std::array{instruction[3 + i]});
    } else if (std::ranges::count(kDerivations, op) != 0) {
      derive(instruction[1], instruction.from(2));
    } else if (op == spv::OpExtInst) {
      for (const uint32_t operand : instruction.from(4)) read_if_derived(operand);
    } else if (std::ranges::count(kWithLiterals, op) == 0) {
      for (const uint32_t operand : instruction.from(op == spv::OpReturnValue ? 0 : 2)) read_if_derived(operand);
    }
  }

  /// A variable itself does not count, since debug information names them all.
  void read_if_derived(uint32_t id) {
    if (origins_.contains(id)) uses_[id] |= kRead;
  }

  void spread(uint32_t id, const Access& access, std::set<uint32_t>& seen) {
    if (!seen.insert(id).second) return;
    accesses_[id] |= access;
    if (!origins_.contains(id)) return;
    for (const uint32_t origin : origins_.at(id)) spread(origin, access, seen);
  }

  uint32_t function_ = 0;
  std::set<uint32_t> opaque_types_;
  std::set<uint32_t> handles_;
  std::map<uint32_t, std::vector<uint32_t>> parameters_;  // By function.
  std::map<uint32_t, std::vector<uint32_t>> origins_;
  std::map<uint32_t, Access> uses_;
  std::map<uint32_t, Access> accesses_;
};

}  // namespace

std::map<uint32_t, Access> find_accesses(std::span<const Instruction> module) { return AccessFinder().find(module); }

}  // namespace kiln::cli::run
