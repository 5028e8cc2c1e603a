// The state of code emission. Each of operands.cpp, emit_*.cpp and control_flow.cpp defines one group of its functions.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "isa/amd/select/select.h"

namespace kiln::amd {

/// The sources of one instruction.
class OperandList {
 public:
  OperandList() = default;
  OperandList(std::initializer_list<Operand> list) {
    for (const Operand& operand : list) add(operand);
  }
  void add(const Operand& operand) { items_.at(size_++) = operand; }
  void append(std::span<const Operand> more) {
    for (const Operand& operand : more) add(operand);
  }
  [[nodiscard]] size_t size() const { return size_; }
  Operand& operator[](size_t n) { return items_[n]; }
  [[nodiscard]] std::span<const Operand> all() const { return {items_.data(), size_}; }

 private:
  std::array<Operand, 20> items_;
  size_t size_ = 0;
};

class Selector {
 public:
  using Value = ir::Value;
  using Operands = std::initializer_list<Operand>;
  using Words = std::span<const Operand>;

  Selector(const ir::Function& function, const Lowered& lowered, const Plan& plan, Program& program);
  void run();

 private:
  /// An edge that waits for its target, with what it carries.
  struct Arrival {
    uint32_t block;
    uint32_t successor;
    uint32_t first_value;
  };
  struct Arrivals {
    std::vector<Arrival> edges;
    std::vector<Operand> values;
    uint32_t first_variable = 0;  // On linear edges, the values are the variables from this one on.
    void clear(uint32_t first_changing) {
      first_variable = first_changing;
      edges.clear();
      values.clear();
    }
  };

  /// An open construct.
  struct Frame {
    Value marker = ir::kNone;
    bool divergent = false;
    bool in_then_arm = false;
    bool lanes_escaped = false;   // So EXEC may be empty after it.
    uint32_t first_variable = 0;  // If divergent, the lanes to resume with. Then its scalar phis.
    uint32_t variable_end = 0;
    uint32_t first_changing = 0;  // Nothing in the construct changes the variables before this one.
    Arrivals at_else;
    std::vector<Operand> else_values;  // The phi operands of an else arm that is empty.
    PerBank<Arrivals> at_end;
  };

  // select.cpp
  void emit_launch();
  void emit_range(ir::Range range);
  void emit_float_mode(uint32_t bits);
  void emit_clock(Value value);
  void emit_moved_before(Value anchor);
  void emit_value(Value value);

  // operands.cpp
  Instr& emit(Opcode opcode, Words results, Words sources);
  Instr& emit(Opcode opcode, Operands results, Operands sources) {
    return emit(opcode, Words(results), Words(sources));
  }
  Instr& emit(Pseudo pseudo, Words results, Words sources);
  Instr& emit(Pseudo pseudo, Operands results, Operands sources) {
    return emit(pseudo, Words(results), Words(sources));
  }
  Operand compute(Opcode opcode, Operands sources);
  Operand compute_mask(MaskOpcode opcode, Operands sources) { return compute(opcode.in(program_), sources); }
  Instr& write_exec(MaskOpcode opcode, Operands sources);
  Operand copy(Operand source, Bank bank);
  Operand in_bank(Operand operand, Bank bank);
  std::array<Operand, 2> wide_constant(uint64_t bits);
  Operand in_vgpr(Value value) { return in_bank(word(value), Bank::Vector); }
  Operand word(Value value, uint32_t n = 0);
  Operand tuple(Value value);
  Operand new_mask() { return program_.new_temp(Bank::Scalar, program_.mask_size()); }
  void add_group(OperandList& list, Words members, Bank bank);
  OperandList words_of(Value value, uint32_t first = 0, uint32_t count = UINT32_MAX);
  OperandList new_group(Bank bank, uint32_t count);
  void bind(Value value, Words words);
  void bind(Value value, Operand operand) { bind(value, {&operand, 1}); }
  [[nodiscard]] uint32_t word_count(Value value) const;
  [[nodiscard]] bool takes_literal(Opcode opcode, Words sources, size_t at, const Instr& modifiers) const;
  void legalize(Opcode opcode, OperandList& sources, const Instr& modifiers = {});

  // emit_arithmetic.cpp
  void emit_choice(Value value, const Choice& choice);
  Operand compute_across(Opcode opcode, uint32_t control, Operands sources);
  void add_wide_source(OperandList& sources, Value value);
  void emit_arithmetic(Value value);
  void emit_renaming(Value value);
  void emit_select(Value value);
  void emit_derivative(Value value);

  void emit_lane_operation(Value value);
  [[nodiscard]] bool only_exports_follow(Value value) const;
  void set_m0(Value value);
  /// Returns whether SCC is 1 where the value is true.
  bool set_scc(Value value);
  void set_scc_if_any(Operand mask);
  bool reuse_scc(Operand tested);
  Operand only_active(Operand mask);
  [[nodiscard]] bool is_within_exec(Operand mask) const;
  void mark_within_exec(Operand mask);

  // emit_pixels.cpp
  Instr& emit_for_attribute(Value attribute, Opcode opcode, Operand result, Operands sources);
  void emit_attribute(Value value);
  void emit_attribute_by_quads(Value value);
  void interleave_blend_sources(std::span<Operand> sources, Operand& pixels);

  // emit_subgroups.cpp
  void emit_shuffle(Value value);
  void emit_reduction(Value value);
  Operand swap_halves(Operand x);
  void carry_across_rows(Opcode opcode);
  void shift_by_one_lane(Operand filler);
  void reduce_whole_wave(Opcode opcode, uint32_t cluster);
  void scan_whole_wave(Opcode opcode);
  Operand enter_whole_wave();
  Instr& emit_in_place(Opcode opcode, Operand result, Operands sources);
  void emit_across(Opcode opcode, uint32_t control, Operand result, Operands sources, uint8_t skipped_rows = 0);
  Operand read_in_place(Opcode opcode, Operands sources);

  // emit_memory.cpp
  struct BufferAddress {
    OperandList sources;
    uint32_t offset = 0;
    uint16_t marks = 0;
  };
  Operand rebased(Address address);
  BufferAddress buffer_address(Value descriptor, Address address, bool indexed);
  BufferAddress buffer_address(Value access, uint32_t skipped_bytes = 0);
  Instr& describe_access(Instr& instr, Value access) const;
  Instr& emit_buffer_instruction(Opcode opcode, Words results, const BufferAddress& address);
  void emit_batch(Value member);
  void emit_scalar_load(Opcode opcode, Words results, Operand source, Address address);
  void emit_buffer_access(Value access);
  void emit_formatted_access(Value access);
  void emit_buffer_atomic(Value access);
  OperandList atomic_data(Value access, Words data, OperandList& sources);
  void emit_scratch_access(Value access);
  Instr& emit_global(Opcode opcode, Value access, uint32_t offset, Words data, Words results);
  void emit_global_access(Value access);
  void emit_image(Value access);
  void emit_exports();

  // emit_shared.cpp
  void emit_shared_batch(const Batch& batch, Words data, Words results);
  void emit_shared_access(Value access);
  void emit_shared_atomic(Value access);
  Operand shared_base(Address& address, uint32_t bytes);
  void emit_barrier(Value barrier);

  // control_flow.cpp
  void emit_if(Value branch_marker);
  void emit_first_lanes_if(Value branch_marker);
  void prepare_else_edge(Frame& frame);
  [[nodiscard]] bool only_jumps_out(Value branch_marker) const;
  void for_each_phi_word(Value join, Bank graph, const std::function<void(Value, uint32_t)>& visit) const;
  void bind_phi_word(Value phi, uint32_t n, Operand operand);
  void emit_arm(ir::Range range);
  void emit_scope(Value scope);
  void emit_loop(Value loop);
  void emit_break(Value jump);
  void emit_discard(Value discard);
  [[nodiscard]] Operand known_exec();

  Frame& open(Value marker);
  void close();
  void carry(Frame& frame, uint32_t edge);
  Operand phi_source(Value phi, uint32_t edge, uint32_t n);
  [[nodiscard]] Bank graph_of(Value phi) const;
  void find_outermost_targets();
  [[nodiscard]] size_t depth_of(Value marker) const;
  Frame* innermost_divergent();
  void skip_if_empty(Opcode opcode);
  void remove_from_frames(Operand lanes, size_t outermost, size_t end);

  // blocks.cpp
  [[nodiscard]] bool reachable(Bank graph) const { return block_ != kNoBlock && program_.blocks[block_].is_in(graph); }
  void leave(Arrivals& target, uint32_t successor, size_t variables);
  void leave_for_resumption(Frame& frame, uint32_t successor);
  void branch(Opcode opcode, bool optional = false);
  void link(Bank graph, std::span<const Arrival> arrivals);
  void end_block();
  void begin_block(std::span<const Arrival> linear, std::span<const Arrival> logical);
  void begin_join(const Arrivals& linear, std::span<const Arrival> logical);
  void continue_in_new_block(std::span<const Arrival> logical);
  void add_back_edge(uint32_t header, const PerBank<std::vector<Operand>>& sources);
  Operand merge(const Arrivals& arrivals, uint32_t position, Bank bank);

  const ir::Function& function_;
  const StageAbi& abi_;
  const Plan& plan_;
  Program& program_;

  struct Binding {
    uint32_t first = 0;  // In words_; 0 while the value has none.
    Operand whole;       // As an SGPR tuple.
  };
  ir::PerValue<Binding> bindings_;
  std::vector<Operand> words_;

  /// Recent copies of scalars and constants into a bank, which others in the block may share.
  struct SharedCopy {
    Operand source;
    Operand copy;
    size_t last_use = 0;
  };
  std::vector<SharedCopy> copies_;
  struct WideConstant {
    uint64_t bits = 0;
    std::array<Operand, 2> words;
  };
  std::vector<WideConstant> wide_constants_;  // In SGPRs, the most recently used last.
  /// The last address that was moved up to within reach of short offsets.
  struct Rebased {
    Address from;
    Operand address;
    uint32_t block = kNoBlock;
    uint32_t epoch = 0;
  } rebased_;

  uint32_t exec_epoch_ = 1;            // Counts the points at which EXEC may change.
  std::vector<uint32_t> within_exec_;  // For a mask: the epoch in which it has no inactive lane.
  Operand restored_exec_;              // What EXEC was last set to, if that was in the epoch below.
  uint32_t restored_epoch_ = 0;
  std::vector<Value> pending_exports_;
  bool helpers_running_ = false;
  bool quads_are_whole_ = false;  // Outside all divergent constructs.
  bool orders_memory_ = false;    // Some barrier of the shader does.
  Operand launch_lanes_;

  uint32_t block_ = kNoBlock;
  uint32_t loop_ = 0;
  /// For each construct, the outermost one that lanes jump to from inside it, or itself; kNone if it discards.
  ir::PerValue<Value> outermost_target_;
  std::deque<Frame> frames_;
  size_t depth_ = 0;
  /// Scalar state that changes along the linear graph, and gets phis as needed: the live pixels, then each frame's.
  std::vector<Operand> variables_;
  std::vector<Operand> gathered_;
};

}  // namespace kiln::amd
