add_subdirectory(format)
add_subdirectory(texture)

kiln_library(kiln_sim
  SOURCES allocation.cpp coherence.cpp compute.cpp decoded_program.cpp gpu.cpp hardware.cpp memory.cpp profile.cpp
          run_compute.cpp threads/claims.cpp threads/speculation.cpp waits.cpp wave.cpp workgroup.cpp
          execute/access.cpp execute/control.cpp execute/cross_lane.cpp execute/float_kernels.cpp
          execute/image.cpp execute/integer_kernels.cpp execute/kernel.cpp execute/lds.cpp
          execute/memory_instructions.cpp execute/operand_rules.cpp execute/plain_valu.cpp execute/port.cpp
          execute/scalar.cpp execute/step.cpp execute/synchronisation.cpp execute/valu.cpp execute/valu_cycles.cpp
          execute/valu_plan.cpp hazards/dependencies.cpp hazards/replay.cpp hazards/scattered_addresses.cpp
          hazards/wait_states.cpp hazards/alu_waits.cpp hazards/export_priority.cpp hazards/scalar_reads.cpp
  LINK kiln_encoding kiln_object kiln_sim_format kiln_sim_texture)

kiln_test(sim_wave_test
  SOURCES tests/chips_test.cpp tests/counters_test.cpp tests/errata_test.cpp tests/instructions_test.cpp
          tests/rdna4_test.cpp tests/rules_test.cpp tests/threads_test.cpp
  LINK kiln_sim)

add_subdirectory(graphics)
add_subdirectory(amdgpu)

# Lane loops must vectorise. Neither these options nor the wider instructions change a result.
set(lane_options -fno-math-errno -fno-trapping-math)
option(KILN_SIM_AVX2 "Let the simulator use AVX2 and FMA if the building machine has them" ON)
if(KILN_SIM_AVX2 AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXSourceRuns)
  check_cxx_source_runs(
    "int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"fma\") && __builtin_cpu_supports(\"bmi2\")); }"
    KILN_HOST_HAS_AVX2)
  if(KILN_HOST_HAS_AVX2)
    # The tuning adds no instructions. It makes GCC copy and clear rows with whole vectors, not with string instructions.
    list(APPEND lane_options -mavx2 -mfma -mbmi -mbmi2 -mtune=skylake-avx512)
  endif()
endif()
foreach(library kiln_sim kiln_sim_format kiln_sim_texture kiln_sim_graphics)
  target_compile_options(${library} PRIVATE ${lane_options})
endforeach()
