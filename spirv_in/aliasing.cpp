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
#include <utility>
#include <vector>

#include "ir/op_set.h"
#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

/// A set of memories. One bit stands for all that is not restricted, and restricted bindings share the others.
using Memories = uint64_t;
constexpr Memories kUnrestricted = 1;
/// Stands for a barrier, after which a lane sees the stores of lanes that are further on in the shader.
constexpr Memories kAcquired = 2;
constexpr uint32_t kRestrictedBits = 62;

/// The stage before may run in the same program, and its stores are not seen from here.
bool follows_stage(Stage stage) { return stage == Stage::TessControl || stage == Stage::Geometry; }

[[gnu::always_inline]] inline bool may_be_read_only(const ir::Inst& inst) {
  static constexpr ir::OpSet kLoads{Op::LoadBuffer, Op::LoadGlobal, Op::ImageLoad, Op::ImageSample, Op::ImageGather};
  return kLoads.has(inst.op) && !inst.is(ir::flag::kReadOnly) && !inst.get<bool>(ir::field::kCoherent);
}

class AliasAnalysis {
 public:
  explicit AliasAnalysis(Context& context)
      : function_(context.shader->body), follows_stage_(follows_stage(context.input.stage)) {
    bindings_.reserve(context.bindings.size());
    for (const Binding& binding : context.bindings) {
      const uint64_t key = ir::field::kSet(binding.set) | ir::field::kBinding(binding.binding);
      bindings_.push_back({key, binding.qualities, static_cast<uint32_t>(bindings_.size())});
    }
    std::ranges::sort(bindings_, {}, [](const SharedBinding& each) { return std::pair(each.key, each.number); });
    // The first variable of a binding stands for all.
    for (size_t n = bindings_.size(); n-- > 1;) {
      if (bindings_[n - 1].key == bindings_[n].key) bindings_[n - 1].qualities &= bindings_[n].qualities;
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
    uint64_t key = 0;
    uint16_t qualities = 0;
    uint32_t number = 0;
    bool is_written = false;
  };
  struct Load {
    Value value;
    Memories after;
  };
  struct OpenConstruct {
    Value marker;
    Memories waiting = 0;  // On the ways that go on at its next marker.
    bool is_left = false;  // By a break.
  };

  SharedBinding& binding_of(Value access) {
    if (has(function_.op(access), ir::trait::kGlobalAccess)) return addresses_;
    const uint64_t descriptor = function_[function_.arg(access, 0)].imm;
    const uint64_t key = descriptor & (ir::field::kSet.mask() | ir::field::kBinding.mask());
    const auto found = std::ranges::lower_bound(bindings_, key, {}, &SharedBinding::key);
    return found != bindings_.end() && found->key == key ? *found : unknown_;
  }

  Memories memory_of(Value access) {
    const SharedBinding& binding = binding_of(access);
    return (binding.qualities & quality::kRestrict) == 0 ? kUnrestricted
                                                         : kAcquired << (1 + binding.number % kRestrictedBits);
  }

  void follow_access(Value value) {
    const ir::Inst& inst = function_[value];
    Memories changed = 0;
    if (may_be_read_only(inst)) {
      if (!follows_stage_ || (binding_of(value).qualities & quality::kNonWritable) != 0)
        loads_.push_back({value, written_});
    } else if (has(inst.op, ir::trait::kWritesMemory)) {
      changed = memory_of(value);
      binding_of(value).is_written = true;
    } else if (inst.op == Op::Barrier && inst.get<bool>(ir::field::kOrdersMemory)) {
      changed = kAcquired;
    }
    written_ |= changed;
    in_loop_ |= changed;
    anywhere_ |= changed;
  }

  void follow_control(Value marker) {
    const Op op = function_.op(marker);
    if (ir::opens_construct(op)) {
      open_.push_back({marker, op == Op::If ? written_ : 0});
      if (op == Op::Loop && loop_depth_++ == 0) in_loop_ = 0;
    } else if (op == Op::Else) {
      std::swap(written_, open_.back().waiting);
    } else if (op == Op::Break) {
      OpenConstruct& target = *std::ranges::lower_bound(open_, function_.target_of(marker), {}, &OpenConstruct::marker);
      target.waiting |= std::exchange(written_, 0);
      target.is_left = true;
    } else {
      written_ |= open_.back().waiting;
      open_.pop_back();
      if (op == Op::EndLoop && --loop_depth_ == 0) close_loop(function_.begin_of(marker));
    }
  }

  /// What happens anywhere in a loop comes before all of its next trip, and so before every way out of it.
  void close_loop(Value loop) {
    for (auto load = loads_.rbegin(); load != loads_.rend() && load->value > loop; ++load) load->after |= in_loop_;
    for (OpenConstruct& around : open_) around.waiting |= around.is_left ? in_loop_ : 0;
    written_ |= in_loop_;
  }

  ir::Function& function_;
  bool follows_stage_;
  std::vector<SharedBinding> bindings_;  // By key.
  SharedBinding unknown_;                // Of a descriptor that is undefined.
  SharedBinding addresses_;
  std::vector<Load> loads_;
  Memories written_ = 0;  // On some way to this point.
  std::vector<OpenConstruct> open_;
  Memories in_loop_ = 0;  // Since the outermost loop began.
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
  ir::Function& function = context.shader->body;
  const auto may_change = [](const Binding& binding) { return binding.kind != DescriptorType::UniformBuffer; };
  if (!context.loads_from_addresses && std::ranges::none_of(context.bindings, may_change)) return;
  if (function.may_have_traits(ir::trait::kWritesMemory) || follows_stage(context.input.stage))
    return AliasAnalysis(context).run();
  for (Value value : function.all()) {
    if (may_be_read_only(function[value])) function[value].flags |= ir::flag::kReadOnly;
  }
}

}  // namespace kiln::spirv_in
