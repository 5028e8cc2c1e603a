// A skim over the function bodies, which finds their blocks and what they name, so that the walk can follow edges.
#include <algorithm>
#include <array>
#include <utility>

#include "spirv_in/module.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxInlinedWords = 1U << 23;

/// What the skim does at an instruction.
struct Skim {
  bool is_special = false;  // It has to do with blocks or calls, or has many operands that may be variables.
  uint8_t variable = 0;     // Otherwise the word that may name one, or 0.
  uint8_t second_variable = 0;
};

/// Most instructions are told apart by this table and not by a branch, which would mostly be mispredicted.
constexpr auto kSkims = [] {
  using enum spv::Op;
  std::array<Skim, static_cast<size_t>(OpPtrDiff) + 2> skims{};
  const auto of = [&](spv::Op op) -> Skim& { return skims[static_cast<size_t>(op)]; };
  for (spv::Op op : {OpFunction,
                     OpFunctionEnd,
                     OpFunctionCall,
                     OpLabel,
                     OpPhi,
                     OpSelectionMerge,
                     OpLoopMerge,
                     OpBranch,
                     OpBranchConditional,
                     OpSwitch,
                     OpReturn,
                     OpReturnValue,
                     OpKill,
                     OpUnreachable,
                     OpExtInst,
                     OpSelect,
                     OpCompositeConstruct,
                     OpPtrEqual,
                     OpPtrNotEqual,
                     OpPtrDiff,
                     OpVariable})
    of(op).is_special = true;
  for (spv::Op op : {OpLoad, OpAccessChain, OpInBoundsAccessChain, OpPtrAccessChain, OpArrayLength, OpImageTexelPointer,
                     OpCopyObject, OpCompositeInsert})
    of(op).variable = 3;
  for (auto op = static_cast<size_t>(OpAtomicLoad); op <= static_cast<size_t>(OpAtomicXor); ++op)
    skims[op].variable = 3;
  of(OpAtomicStore).variable = 1;
  of(OpStore) = of(OpCopyMemory) = {.variable = 1, .second_variable = 2};
  skims.back().is_special = true;  // It stands for all extensions.
  return skims;
}();

class Indexer {
 public:
  explicit Indexer(Module& module) : module_(module) {}

  void run(uint32_t offset) {
    const Words words = module_.words;
    while (offset < words.size()) {
      module_.position = offset;
      const Instruction inst(words, offset);
      const Skim skim = kSkims[std::min(static_cast<size_t>(inst.op()), kSkims.size() - 1)];
      if (skim.is_special) {
        index(inst, offset);
      } else {
        mention_word(inst, skim.second_variable);
        mention_word(inst, skim.variable);
      }
      offset += inst.size();
    }
    require(function_ == nullptr, "the module ends inside a function");
  }

 private:
  void index(Instruction inst, uint32_t offset) {
    using enum spv::Op;
    switch (inst.op()) {
      case OpFunction: return begin_function(inst, offset);
      case OpFunctionEnd: return end_function(offset);
      case OpLabel: return begin_block(inst, offset);
      case OpPhi: open_block().phis_end = offset + inst.size(); return mention_all(inst.from(3));
      case OpSelectionMerge:
      case OpLoopMerge: open_block().merge = offset; return;
      case OpReturnValue: mention(inst[1]); [[fallthrough]];
      case OpBranch:
      case OpBranchConditional:
      case OpSwitch:
      case OpReturn:
      case OpKill:
      case OpTerminateInvocation:
      case OpUnreachable:
        open_block().terminator = offset;
        block_ = nullptr;
        return;
      case OpFunctionCall: add_mention(inst[3]); return mention_all(inst.from(4));
      case OpExtInst:
        if (module_[inst[3]].kind == IdKind::GlslSet) mention_all(inst.from(5));
        return;
      case OpSelect:
      case OpCompositeConstruct:
      case OpPtrEqual:
      case OpPtrNotEqual:
      case OpPtrDiff: return mention_all(inst.from(3));
      case OpVariable: return mention_all(inst.from(4));
      case OpAtomicFAddEXT:
      case OpAtomicFMinEXT:
      case OpAtomicFMaxEXT: return mention(inst[3]);
      default:
        if (inst.op() == newer::OpCompositeConstructReplicateEXT) mention(inst[3]);
    }
  }

  void begin_function(Instruction inst, uint32_t offset) {
    require(function_ == nullptr, "a function begins inside another");
    module_.define(inst[2], IdKind::Function, static_cast<uint32_t>(module_.functions.size()));
    function_ = &module_.functions.emplace_back();
    function_number_ = static_cast<uint32_t>(module_.functions.size());
    function_->offset = offset;
    function_->first_block = static_cast<uint32_t>(module_.blocks.size());
    function_->first_mention = static_cast<uint32_t>(module_.mentions.size());
  }

  void end_function(uint32_t offset) {
    require(function_ != nullptr, "no function is open");
    require(block_ == nullptr, "the last block has no terminator");
    function_->mention_count = static_cast<uint32_t>(module_.mentions.size()) - function_->first_mention;
    function_->inlined_words = offset - function_->offset;
    function_ = nullptr;
  }

  void begin_block(Instruction inst, uint32_t offset) {
    require(function_ != nullptr, "a label is outside all functions");
    require(block_ == nullptr, "the previous block has no terminator");
    module_.define(inst[1], IdKind::Block, static_cast<uint32_t>(module_.blocks.size()));
    block_ = &module_.blocks.emplace_back();
    block_->label = inst[1];
    block_->first = offset + inst.size();
    ++function_->block_count;
  }

  Block& open_block() {
    require(block_ != nullptr, "the instruction is outside all blocks");
    return *block_;
  }

  /// Id 0, which no valid module defines, stands in for word 0.
  [[gnu::always_inline]] void mention_word(Instruction inst, uint32_t word) {
    mention(inst[word] & -uint32_t{word != 0});
  }
  [[gnu::always_inline]] void mention(uint32_t id) {
    Id& entry = module_[id];
    // Once for each function is enough, and makes this a branch that is seldom taken.
    const uint32_t last_mention = entry.kind == IdKind::Global ? entry.mentioned_in : function_number_;
    if (last_mention == function_number_) return;
    entry.mentioned_in = function_number_;
    add_mention(id);
  }
  [[gnu::noinline]] void add_mention(uint32_t id) { module_.mentions.push_back(id); }
  void mention_all(Words ids) {
    for (uint32_t id : ids) mention(id);
  }

  Module& module_;
  Function* function_ = nullptr;
  uint32_t function_number_ = 0;
  Block* block_ = nullptr;
};

}  // namespace

void index_functions(Module& module, uint32_t offset) { Indexer(module).run(offset); }

// Depth first, so that each callee's size is known before its caller's: a call tree is measured, not walked.
void mark_used(Module& module, uint32_t function) {
  struct Visit {
    Function* function;
    uint32_t done = 0;  // Of its mentions.
  };
  std::vector<Visit> path{{&module.function(function)}};
  module[function].used = true;
  while (!path.empty()) {
    auto& [caller, done] = path.back();
    if (done == caller->mention_count) {
      path.pop_back();
      continue;
    }
    Id& entry = module[module.mentions[caller->first_mention + done]];
    const bool is_new = !std::exchange(entry.used, true);
    if (entry.kind == IdKind::Function && is_new) {
      path.push_back({&module.functions[entry.index]});
      continue;
    }
    ++done;
    if (entry.kind != IdKind::Function) continue;
    caller->inlined_words += module.functions[entry.index].inlined_words;
    if (caller->inlined_words <= kMaxInlinedWords) continue;
    module.position = caller->offset;
    malformed("with its calls inlined, the function is larger than the limit of 8388608 words");
  }
}

}  // namespace kiln::spirv_in
