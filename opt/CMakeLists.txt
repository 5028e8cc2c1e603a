kiln_library(kiln_opt
  SOURCES
    algebraic/addresses.cpp
    algebraic/algebraic.cpp
    algebraic/division.cpp
    algebraic/facts.cpp
    algebraic/float_sums.cpp
    algebraic/interval.cpp
    algebraic/known_bits.cpp
    algebraic/matcher.cpp
    algebraic/permutations.cpp
    algebraic/rule_table.cpp
    algebraic/simplify.cpp
    bound_remainders.cpp
    bounds.cpp
    constant_tables.cpp
    dead_code.cpp
    early_discard.cpp
    flatten_chains.cpp
    forward_copies.cpp
    forward_loads.cpp
    if_to_select.cpp
    intrinsics.cpp
    invariance.cpp
    link_arrayed.cpp link_taps.cpp link_varyings.cpp
    loop_last_continue.cpp
    lower/arithmetic.cpp
    lower/batches.cpp
    lower/division.cpp
    lower/float_atomics.cpp
    lower/invariants.cpp
    lower/placement.cpp
    lower/subgroups.cpp
    lower/types.cpp
    lower/uniformity.cpp
    lower/wide_integers.cpp
    merge_ifs.cpp
    overlap_fetches.cpp
    overlap_plan.cpp
    partial_unroll.cpp
    passengers.cpp
    quad_plan.cpp
    reduce_strength.cpp
    regroup.cpp
    regroup_plan.cpp
    scalarize_phis.cpp
    small_arrays.cpp
    index_range.cpp
    variant_tables.cpp
    unroll.cpp
    unroll_plan.cpp
    variable_plan.cpp
    variables_to_ssa.cpp
    whole_quads.cpp
  LINK kiln_ir)

if(KILN_TESTS)
  kiln_library(kiln_pass_test SOURCES tests/pass_test.cpp LINK kiln_opt GTest::gtest)
  target_compile_options(kiln_pass_test PRIVATE -O0)
endif()

kiln_test(algebraic_test
  SOURCES tests/algebraic_test.cpp tests/float_range_test.cpp tests/float_sums_test.cpp tests/integers_test.cpp
    tests/intrinsics_test.cpp tests/rules_test.cpp
  LINK kiln_pass_test)
kiln_test(opt_flow_test
  SOURCES
    tests/branches_test.cpp
    tests/chains_test.cpp
    tests/discard_test.cpp
    tests/memory_test.cpp
    tests/outputs_test.cpp
    tests/overlap_test.cpp
    tests/random_programs_test.cpp
    tests/strength_test.cpp
    tests/unroll_test.cpp
    tests/variables_test.cpp
    tests/whole_quads_test.cpp
  LINK kiln_pass_test)
kiln_test(placement_test SOURCES tests/placement_test.cpp LINK kiln_opt)
kiln_test(opt_lower_test SOURCES tests/lower_test.cpp LINK kiln_pass_test)
