kiln_library(kiln_amd
  SOURCES
    abi/float_mode.cpp abi/formats.cpp abi/layout.cpp abi/primitives.cpp abi/record_layout.cpp abi/registers.cpp
    abi/interfaces.cpp abi/stage_abi.cpp abi/unlinked.cpp abi/usage.cpp
    allocate/affinity.cpp allocate/allocate.cpp allocate/check.cpp allocate/choose.cpp allocate/clusters.cpp
    allocate/edges.cpp allocate/footprint.cpp allocate/parallel_copy.cpp allocate/register_file.cpp allocate/repack.cpp
    allocate/room.cpp
    spill/check.cpp spill/dominators.cpp spill/joins.cpp spill/next_use.cpp spill/residents.cpp spill/rewrite.cpp
    spill/slots.cpp spill/spill.cpp spill/values.cpp
    backend.cpp named_passes.cpp pipeline.cpp sampler.cpp search.cpp target.cpp wave_size.cpp
    inspect/assembly.cpp inspect/occupancy.cpp inspect/rows.cpp
    emit/branches.cpp emit/convert.cpp emit/cycles.cpp emit/delays.cpp emit/dependencies.cpp emit/encode.cpp
    emit/exec_compares.cpp emit/flatten.cpp emit/forward_words.cpp emit/tracer.cpp emit/pairs.cpp emit/rotate_loops.cpp emit/separate.cpp emit/wait_states.cpp emit/waits.cpp
    lower/arithmetic.cpp
    lower/arrayed.cpp lower/builtins.cpp lower/capabilities.cpp lower/cube.cpp lower/descriptor_features.cpp
    lower/gather.cpp lower/group.cpp lower/half_pairs.cpp lower/helper_lanes.cpp lower/images.cpp lower/legacy.cpp
    lower/low_ops.cpp lower/lower.cpp lower/merged.cpp lower/pack_halves.cpp lower/passes.cpp
    lower/pixel_exports.cpp lower/pixel_inputs.cpp lower/records.cpp lower/resources.cpp lower/scratch.cpp
    lower/pixel_texels.cpp lower/vertex_exports.cpp lower/vertex_inputs.cpp lower/walk.cpp
    machine/effects.cpp machine/limits.cpp machine/liveness.cpp machine/print.cpp machine/timing.cpp
    machine/validate.cpp
    schedule/crossing.cpp schedule/estimate.cpp schedule/fetch_order.cpp schedule/fills.cpp schedule/forecast.cpp
    schedule/graph.cpp schedule/headroom.cpp schedule/hoist.cpp schedule/issue_order.cpp schedule/lean_order.cpp
    schedule/regions.cpp schedule/schedule.cpp
    select/accesses.cpp select/addresses.cpp select/banks.cpp select/blocks.cpp select/builder.cpp select/choose.cpp
    select/choose_bits.cpp select/choose_floats.cpp select/choose_halves.cpp select/choose_integers.cpp select/choose_parts.cpp
    select/control_flow.cpp select/emit.cpp select/emit_arithmetic.cpp select/emit_conditions.cpp
    select/emit_exports.cpp select/emit_memory.cpp select/emit_pixels.cpp select/emit_reductions.cpp select/emit_shared.cpp
    select/emit_shuffles.cpp select/emit_wave.cpp select/exec.cpp select/lanes.cpp select/legalize.cpp select/mask_stack.cpp
    select/edges.cpp select/emit_scalar_floats.cpp select/fixed_lanes.cpp select/scalar_float_costs.cpp select/scalar_floats.cpp
    select/pixel_masks.cpp select/plan.cpp select/select.cpp select/values.cpp select/wide_scalars.cpp
    text/lowerable.cpp text/read_blocks.cpp text/read_instruction.cpp text/text.cpp text/well_formed.cpp
    emit/descriptor_loops.cpp lower/half_texels.cpp lower/narrow_accesses.cpp select/lane_descriptors.cpp
    emit/check_flat.cpp emit/export_priority.cpp emit/scalar_reads.cpp emit/wait_instructions.cpp machine_passes.cpp
  LINK kiln_isa kiln_encoding fmt::fmt)

kiln_test(isa_test
  SOURCES tests/chips_test.cpp tests/compiler_test.cpp tests/compute_test.cpp tests/errata_test.cpp tests/forms_test.cpp tests/harness.cpp
          tests/mapping_test.cpp tests/round_trip_test.cpp
  LINK kiln_core kiln_frontend kiln_sim)
kiln_test(isa_abi_test
  SOURCES abi/tests/graphics.cpp abi/tests/registers_test.cpp abi/tests/unlinked_test.cpp
  LINK kiln_core kiln_frontend kiln_sim_graphics)
kiln_test(select_test SOURCES select/tests/builder_test.cpp select/tests/masks_test.cpp LINK kiln_amd)
kiln_test(schedule_search_test SOURCES tests/search_test.cpp LINK kiln_amd)

# Links neither the front end nor the simulator, so that a pass can be edited and tested within seconds.
kiln_test(machine_test
  SOURCES tests/passes/allocator_test.cpp tests/passes/cases_test.cpp tests/passes/checkers_test.cpp tests/passes/convert_test.cpp
          tests/passes/select_text.cpp tests/passes/spill_check_test.cpp tests/passes/trades_test.cpp
  LINK kiln_amd)
if(KILN_TESTS)
  target_compile_definitions(machine_test PRIVATE KILN_PASS_CASES="${CMAKE_CURRENT_SOURCE_DIR}/tests/passes")
endif()
kiln_fuzzer(machine_fuzzer SOURCES tests/machine_fuzzer.cpp LINK kiln_amd)
kiln_test(isa_lower_test
  SOURCES lower/tests/arithmetic_test.cpp lower/tests/images_test.cpp lower/tests/lowered.cpp
    lower/tests/resources_test.cpp lower/tests/stages_test.cpp
  LINK kiln_amd)
