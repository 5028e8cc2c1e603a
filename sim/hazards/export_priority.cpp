// Trait::ExportPriorityErratum: a wave must export at a raised priority, and give way after each run of exports. No
// guide says why, or what happens otherwise. LLVM and Mesa both emit this, and so it is what the simulator asks for:
//
//   s_setprio 2   ...   exp   exp   s_setprio 0   s_waitcnt_expcnt null, 0   s_nop 0   s_nop 0
//
// The wait may be left out if s_endpgm follows.
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

class ExportPriority final : public HazardWatch {
 public:
  void reset() override { *this = {}; }

  void observe(const Wave&, const Step& step) override {
    const enc::Instruction& instruction = step.instruction;
    if (instruction.opcode == enc::Opcode::s_delay_alu) return;
    const bool exports = step.op->unit == enc::Unit::Export;
    const bool sets_priority = instruction.opcode == enc::Opcode::s_setprio;
    if (sets_priority) priority_ = instruction.immediate & 3;

    if (phase_ == Phase::GivingWay) {
      give_way(step);
    } else if (phase_ == Phase::Exporting && !exports) {
      if (!sets_priority || priority_ != 0) throw Fault("a run of exports needs s_setprio 0 directly after it");
      *this = {};
      phase_ = Phase::GivingWay;
    }
    if (!exports) return;
    if (priority_ < kExportPriority) throw Fault("an export needs s_setprio 2 or 3 before it");
    phase_ = Phase::Exporting;
  }

 private:
  enum class Phase : uint8_t { Working, Exporting, GivingWay };
  static constexpr int kExportPriority = 2, kIdleStates = 2;

  void give_way(const Step& step) {
    const enc::Opcode opcode = step.instruction.opcode;
    if (opcode == enc::Opcode::s_nop) {
      idle_states_ += 1 + (step.instruction.immediate & 15);
    } else if (step.counts[Counter::Exp] == 0) {
      has_waited_ = true;
    } else {
      if (idle_states_ < kIdleStates) throw Fault("s_setprio 0 after an export needs two s_nop after it");
      if (!has_waited_ && opcode != enc::Opcode::s_endpgm)
        throw Fault("a wave that goes on after an export needs a wait for expcnt(0) while its priority is 0");
      phase_ = Phase::Working;
    }
  }

  Phase phase_ = Phase::Working;
  int priority_ = 0, idle_states_ = 0;
  bool has_waited_ = false;
};

}  // namespace

std::unique_ptr<HazardWatch> watch_export_priority() { return std::make_unique<ExportPriority>(); }

}  // namespace kiln::sim
