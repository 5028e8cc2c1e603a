// Makes a SPIR-V module, section by section. It shares the ids of the module that is being rewritten.
#pragma once

#include <set>

#include "cli/run/check/source.h"

namespace kiln::cli::run::check {

class Writer {
 public:
  /// Takes over the source's declarations, but not its debug information, its other entry points or its functions.
  explicit Writer(const Source& source);

  Id new_id() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(word(capability)); }
  [[nodiscard]] Id glsl_set() const { return glsl_set_; }

  /// A type or a constant. Equal ones share an id.
  Id declare(spv::Op op, Id type, const Words& operands);
  /// A type that is to have decorations of its own.
  Id declare_distinct(spv::Op op, const Words& operands);
  Id void_type() { return declare(spv::Op::OpTypeVoid, 0, {}); }
  Id bool_type() { return declare(spv::Op::OpTypeBool, 0, {}); }
  Id uint_type() { return uint_type_; }
  Id vector_type(Id component, uint32_t length) { return declare(spv::Op::OpTypeVector, 0, {component, length}); }
  Id pointer_type(spv::StorageClass storage, Id type) {
    return declare(spv::Op::OpTypePointer, 0, {word(storage), type});
  }
  Id number(uint32_t value) { return declare(spv::Op::OpConstant, uint_type_, {value}); }
  Id zero(Id type) { return declare(spv::Op::OpConstantNull, type, {}); }

  /// A variable of the storage class Function goes into the code, and any other among the globals.
  Id variable(spv::StorageClass storage, Id type, Id initialiser = 0);
  /// Gives one of the source's global variables an initialiser.
  void initialise(Id variable, Id value);
  void annotate(spv::Op op, const Words& operands) { annotations_.push_back({.op = op, .operands = operands}); }

  /// Adds an instruction to the code, and returns its result if it has a type.
  Id emit(spv::Op op, Id type, const Words& operands);
  void emit(const Instruction& inst);
  /// In words, of which `patch` changes one.
  [[nodiscard]] size_t code_size() const { return code_.size(); }
  void patch(size_t position, uint32_t value) { code_.at(position) = value; }
  /// Shorthands for instructions that give a 32-bit integer or a boolean.
  Id integer(spv::Op op, const Words& operands) { return emit(op, uint_type_, operands); }
  Id test(spv::Op op, const Words& operands) { return emit(op, bool_type(), operands); }
  Id select(Id condition, Id if_true, Id if_false) {
    return integer(spv::Op::OpSelect, {condition, if_true, if_false});
  }
  /// The same as OpCompositeExtract, but a scalar is its own only part.
  Id part_of(Id value, const Type& type, uint32_t n);
  /// Calls `visit(scalar, its type)` for each scalar of a value, in order.
  void for_each_scalar(Id value, const Type& type, const std::function<void(Id, const Type&)>& visit);

  [[nodiscard]] Words finish() const;

 private:
  void take_over(const Instruction& inst);
  [[nodiscard]] Instruction entry_point() const;

  const Source& source_;
  Id bound_;
  Id glsl_set_ = 0;
  Id uint_type_ = 0;
  std::set<uint32_t> capabilities_;
  std::vector<Instruction> extensions_;
  std::vector<Instruction> imports_;
  Instruction memory_model_;
  std::vector<Instruction> modes_;
  std::vector<Instruction> annotations_;
  Words declarations_;
  std::vector<Instruction> variables_;  // They come last, so that any constant can initialise them.
  Words code_;
  std::map<Words, Id> declared_;
};

}  // namespace kiln::cli::run::check
