// The start of the table of passes: those that all targets share. Each target continues it, in Target::passes().
// docs/internals/passes.md says what each does, and pipeline.cpp runs them.
#pragma once

#include <array>

#include "isa/pass_runner.h"
#include "opt/passes.h"

namespace kiln::api {

struct SharedPass : isa::Pass {
  bool (*run)(ir::Shader&, opt::Context&) = nullptr;  // Null for a pass that needs more than one shader's IR.
};

inline constexpr SharedPass kRead{{"spirv-in"}};
inline constexpr SharedPass kVariablesToSsa{{"variables-to-ssa"}, opt::variables_to_ssa};
inline constexpr SharedPass kInvariance{{"invariance"}, opt::propagate_invariance};
inline constexpr SharedPass kScalarizePhis{{"scalarize-phis", isa::kOptional}, opt::scalarize_phis};
inline constexpr SharedPass kLoopLastContinue{{"loop-last-continue", isa::kOptional}, opt::loop_last_continue};
inline constexpr SharedPass kBoundRemainders{{"bound-remainders", isa::kOptional}, opt::bound_remainders};
inline constexpr SharedPass kUnroll{{"unroll", isa::kOptional}, opt::unroll};
inline constexpr SharedPass kConstantTables{{"constant-tables"}, opt::constant_tables};
inline constexpr SharedPass kForwardCopies{{"forward-copies", isa::kOptional}, opt::forward_copies};
inline constexpr SharedPass kSmallArrays{{"small-arrays", isa::kOptional}, opt::small_arrays};
inline constexpr SharedPass kMergeIfs{{"merge-ifs", isa::kOptional}, opt::merge_ifs};
inline constexpr SharedPass kIfToSelect{{"if-to-select", isa::kOptional}, opt::if_to_select};
inline constexpr SharedPass kAlgebraic{{"algebraic", isa::kOptional}, opt::algebraic};
inline constexpr SharedPass kForwardLoads{{"forward-loads", isa::kOptional}, opt::forward_loads};
inline constexpr SharedPass kIntrinsics{{"intrinsics", isa::kOptional}, opt::intrinsics};
inline constexpr SharedPass kReduceStrength{{"reduce-strength", isa::kOptional}, opt::reduce_strength};
inline constexpr SharedPass kDeadCode{{"dead-code", isa::kOptional}, opt::dead_code};
inline constexpr SharedPass kEarlyDiscard{{"early-discard", isa::kOptional}, opt::early_discard};
inline constexpr SharedPass kRegroup{{"regroup", isa::kOptional}, opt::regroup};
inline constexpr SharedPass kFlattenChains{{"flatten-chains", isa::kOptional}, opt::flatten_chains};
inline constexpr SharedPass kLinkVaryings{{"link-varyings", isa::kOptional}};
inline constexpr SharedPass kWholeQuads{{"whole-quads"}, opt::whole_quads};
inline constexpr SharedPass kOverlapFetches{{"overlap-fetches", isa::kOptional}, opt::overlap_fetches};

inline constexpr std::array kSharedPasses{
    kRead,         kVariablesToSsa, kInvariance,    kScalarizePhis,  kLoopLastContinue, kBoundRemainders,
    kUnroll,       kConstantTables, kForwardCopies, kSmallArrays,    kMergeIfs,         kIfToSelect,
    kAlgebraic,    kForwardLoads,   kIntrinsics,    kReduceStrength, kLinkVaryings,     kDeadCode,
    kEarlyDiscard, kRegroup,        kFlattenChains, kWholeQuads,     kOverlapFetches};

}  // namespace kiln::api
