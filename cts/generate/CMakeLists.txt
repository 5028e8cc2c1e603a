kiln_library(kiln_programs
  SOURCES program/addresses.cpp program/arrays.cpp program/blocks.cpp program/control_flow.cpp program/conversions.cpp
          program/expressions.cpp program/floats.cpp program/formulas.cpp program/guards.cpp program/lanes.cpp
          program/matrices.cpp program/memory.cpp program/module.cpp program/program.cpp program/statements.cpp
          program/textures.cpp program/varyings.cpp
  LINK kiln_ir SPIRV-Headers::SPIRV-Headers)
kiln_library(kiln_generate SOURCES amber.cpp blame.cpp campaign.cpp reduce.cpp reference.cpp trial.cpp
  LINK kiln_programs kiln_core kiln_cts)
add_executable(kiln-generate main.cpp)
target_link_libraries(kiln-generate PRIVATE kiln_generate CLI11::CLI11)
add_dependencies(kiln-generate kiln_icd)

target_compile_options(kiln_programs PRIVATE -O1)
target_compile_options(kiln_generate PRIVATE -O1)
target_compile_options(kiln-generate PRIVATE -O0)

kiln_test(generate_test SOURCES tests/reduce_test.cpp LINK kiln_generate)

if(KILN_TESTS)
  add_test(NAME generated_programs COMMAND kiln-generate --count 500 --validate-every 5 -j1)
  foreach(target gfx900 gfx1100 gfx1201)
    add_test(NAME generated_programs_${target} COMMAND kiln-generate --first 500 --count 300 --target ${target} -j1)
  endforeach()

  # What is written for a failure must run as a case.
  add_test(NAME generated_scripts_are_written COMMAND kiln-generate --count 20 --write-all -o scripts)
  add_test(NAME generated_scripts_pass COMMAND kiln-cts scripts --fail-skips -j1)
  set_tests_properties(generated_scripts_are_written PROPERTIES FIXTURES_SETUP generated_scripts)
  set_tests_properties(generated_scripts_pass PROPERTIES FIXTURES_REQUIRED generated_scripts)
endif()
