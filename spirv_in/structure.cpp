// A skim over the function bodies, which finds their blocks and what they name, so that the walk can follow edges.
#include <utility>

#include "spirv_in/module.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxInlinedWords = 1U << 23;

class Indexer {
 public:
  explicit Indexer(Module& module) : module_(module) {}

  void run(uint32_t offset) {
    while (offset < module_.words.size()) {
      const Instruction inst = module_.visit(offset);
      index(inst, offset);
      offset += inst.size();
    }
    require(function_ == nullptr, "the module ends inside a function");
  }

 private:
  [[gnu::always_inline]] void index(Instruction inst, uint32_t offset) {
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
      case OpFunctionCall: module_.mentions.push_back(inst[3]); return mention_all(inst.from(4));
      case OpExtInst:
        if (module_[inst[3]].kind == IdKind::GlslSet) mention_all(inst.from(5));
        return;
      case OpCopyMemory:
      case OpStore: mention(inst[2]); return mention(inst[1]);
      case OpSelect:
      case OpCompositeConstruct:
      case OpPtrEqual:
      case OpPtrNotEqual:
      case OpPtrDiff: return mention_all(inst.from(3));
      case OpCompositeInsert:
      case OpAtomicFAddEXT:
      case OpAtomicFMinEXT:
      case OpAtomicFMaxEXT: return mention(inst[3]);
      case OpVariable: return mention_all(inst.from(4));
      case OpAtomicStore: return mention(inst[1]);
      case OpLoad:
      case OpAccessChain:
      case OpInBoundsAccessChain:
      case OpPtrAccessChain:
      case OpArrayLength:
      case OpImageTexelPointer:
      case OpCopyObject: return mention(inst[3]);
      default:
        if (inst.op() >= OpAtomicLoad && inst.op() <= OpAtomicXor) mention(inst[3]);
        if (inst.op() == newer::OpCompositeConstructReplicateEXT) mention(inst[3]);
    }
  }

  void begin_function(Instruction inst, uint32_t offset) {
    require(function_ == nullptr, "a function begins inside another");
    module_.define(inst[2], IdKind::Function, static_cast<uint32_t>(module_.functions.size()));
    function_ = &module_.functions.emplace_back();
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

  [[gnu::always_inline]] void mention(uint32_t id) {
    if (module_[id].kind == IdKind::Global) module_.mentions.push_back(id);
  }
  void mention_all(Words ids) {
    for (uint32_t id : ids) mention(id);
  }

  Module& module_;
  Function* function_ = nullptr;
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
