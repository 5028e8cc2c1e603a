// Flags as read-only each load from a buffer, an image or an address that no store to its memory can precede. Such a
// load may be merged with an equal one, hoisted, and served by a cache that does not see stores. The back end keeps it
// above the stores that follow it.
//
// Any two bindings, and any address, may name the same memory. Only `Restrict` says otherwise. `NonWritable` does not:
// it promises that nothing is stored through this variable, not that nothing is stored through another.
//
// A buffer that is stored to through the load's own binding is never read-only. Shaders race there on purpose, as in
// `if (x > top) atomicMax(top, x)`, and then another wave's store does precede the load. All addresses count as one
// binding.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

/// A set of memories. One bit stands for all that is not restricted, and restricted bindings share the others.
using Memories = uint64_t;
constexpr Memories kUnrestricted = 1;
/// Stands for a barrier, after which a lane sees the stores of lanes that are further on in the shader.
constexpr Memories kAcquired = 2;
constexpr uint32_t kRestrictedBits = 62;

class AliasAnalysis {
 public:
  explicit AliasAnalysis(Context& context)
      : function_(context.shader->body),
        follows_stage_(context.input.stage == Stage::TessControl || context.input.stage == Stage::Geometry) {
    for (const Binding& binding : context.bindings) {
      const uint64_t key = ir::field::kSet(binding.set) | ir::field::kBinding(binding.binding);
      const auto number = static_cast<uint32_t>(bindings_.size());
      bindings_.try_emplace(key, SharedBinding{binding.qualities, number}).first->second.qualities &= binding.qualities;
    }
  }

  void run() {
    for (Value value : function_.all()) {
      const Op op = function_.op(value);
      if (has(op, ir::trait::kControl)) follow_control(value);
      if (has(op, ir::trait::kLoad | ir::trait::kEffect)) follow_access(value);
    }
    for (const Load& load : loads_) {
      const Memories memory = memory_of(load.value);
      const bool may_change = (anywhere_ & memory) != 0 && (load.after & (memory | kAcquired)) != 0;
      const bool may_race = has(function_.op(load.value), ir::trait::kBufferAccess | ir::trait::kGlobalAccess) &&
                            binding_of(load.value).is_written;
      if (!may_change && !may_race) function_[load.value].flags |= ir::flag::kReadOnly;
    }
  }

 private:
  /// What all variables of one binding promise.
  struct SharedBinding {
    uint16_t qualities = 0;
    uint32_t number = 0;
    bool is_written = false;
  };
  struct Load {
    Value value;
    Memories after;
  };

  SharedBinding& binding_of(Value access) {
    if (has(function_.op(access), ir::trait::kGlobalAccess)) return addresses_;
    const uint64_t descriptor = function_[function_.arg(access, 0)].imm;
    return bindings_[descriptor & (ir::field::kSet.mask() | ir::field::kBinding.mask())];
  }

  Memories memory_of(Value access) {
    const SharedBinding& binding = binding_of(access);
    return (binding.qualities & quality::kRestrict) == 0 ? kUnrestricted
                                                         : kAcquired << (1 + binding.number % kRestrictedBits);
  }

  void follow_access(Value value) {
    const ir::Inst& inst = function_[value];
    Memories changed = 0;
    switch (inst.op) {
      case Op::LoadBuffer:
      case Op::LoadGlobal:
      case Op::ImageLoad:
      case Op::ImageSample:
      case Op::ImageGather:
        if (inst.is_pure() || inst.get<bool>(ir::field::kCoherent)) return;
        if (!follows_stage_ || (binding_of(value).qualities & quality::kNonWritable) != 0)
          loads_.push_back({value, written_});
        return;
      case Op::StoreBuffer:
      case Op::AtomicBuffer:
      case Op::StoreGlobal:
      case Op::AtomicGlobal:
      case Op::ImageStore:
      case Op::ImageAtomic:
        changed = memory_of(value);
        binding_of(value).is_written = true;
        break;
      case Op::Barrier: changed = inst.get<bool>(ir::field::kOrdersMemory) ? kAcquired : 0; break;
      default: return;
    }
    written_ |= changed;
    in_loop_ |= changed;
    anywhere_ |= changed;
  }

  void follow_control(Value marker) {
    const Op op = function_.op(marker);
    if (op == Op::If) {
      waiting_[marker] = written_;
    } else if (op == Op::Else) {
      std::swap(written_, waiting_[function_.begin_of(marker)]);
    } else if (op == Op::Break) {
      waiting_[function_.target_of(marker)] |= std::exchange(written_, 0);
    } else if (op == Op::Loop && loop_depth_++ == 0) {
      in_loop_ = 0;
    } else if (ir::closes_construct(op)) {
      written_ |= waiting_[function_.begin_of(marker)];
      if (op == Op::EndLoop && --loop_depth_ == 0) close_loop(function_.begin_of(marker));
    }
  }

  /// What happens anywhere in a loop comes before all of its next trip, and so before every way out of it.
  void close_loop(Value loop) {
    for (auto load = loads_.rbegin(); load != loads_.rend() && load->value > loop; ++load) load->after |= in_loop_;
    for (auto way = waiting_.begin(); way != waiting_.end();) {
      const bool is_open = function_.end_of(way->first) > function_.end_of(loop);
      if (is_open && function_.op(way->first) != Op::If) way->second |= in_loop_;
      way = is_open ? std::next(way) : waiting_.erase(way);
    }
    written_ |= in_loop_;
  }

  ir::Function& function_;
  /// The stage before may run in the same program, and its stores are not seen from here.
  bool follows_stage_;
  std::unordered_map<uint64_t, SharedBinding> bindings_;
  SharedBinding addresses_;
  std::vector<Load> loads_;
  Memories written_ = 0;               // On some way to this point.
  std::map<Value, Memories> waiting_;  // For a construct, on the ways that go on at its next marker.
  Memories in_loop_ = 0;               // Since the outermost loop began.
  Memories anywhere_ = 0;
  uint32_t loop_depth_ = 0;
};

}  // namespace

uint8_t read_only_flag(uint16_t qualities) {
  using namespace quality;
  const uint16_t relevant = qualities & (kNonWritable | kRestrict | kAliased | kCoherent);
  return relevant == (kNonWritable | kRestrict) ? ir::flag::kReadOnly : 0;
}

void flag_read_only_loads(Context& context) {
  const auto may_change = [](const Binding& binding) { return binding.kind != DescriptorType::UniformBuffer; };
  if (context.loads_from_addresses || std::ranges::any_of(context.bindings, may_change)) AliasAnalysis(context).run();
}

}  // namespace kiln::spirv_in
