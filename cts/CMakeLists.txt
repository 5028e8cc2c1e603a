find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(SPIRV-Tools REQUIRED CONFIG)
find_package(SPIRV-Tools-opt REQUIRED CONFIG)
find_package(Vulkan REQUIRED)

kiln_library(kiln_cts_script
  SOURCES
    script/amber_buffers.cpp script/amber_commands.cpp script/amber_pipelines.cpp script/amber_script.cpp
    script/data_types.cpp script/enumerants.cpp script/formats.cpp script/library_reader.cpp script/library_script.cpp
    script/png.cpp script/script.cpp script/tokens.cpp script/vk_commands.cpp script/vk_script.cpp
  LINK kiln_frontend fmt::fmt PNG::PNG Vulkan::Headers)
kiln_library(kiln_cts
  SOURCES
    harness/cases.cpp harness/junit.cpp harness/report.cpp harness/workers.cpp
    run/bindings.cpp run/checks.cpp run/device.cpp run/driver_choice.cpp run/execute.cpp run/features.cpp
    run/pipelines.cpp run/resources.cpp run/shaders.cpp run/targets.cpp
  LINK kiln_cts_script SPIRV-Headers::SPIRV-Headers Vulkan::Vulkan ${CMAKE_DL_LIBS})

add_library(kiln_optimizer MODULE run/optimizer.cpp)
target_include_directories(kiln_optimizer PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_optimizer PRIVATE SPIRV-Tools-opt)
target_link_options(kiln_optimizer PRIVATE LINKER:--exclude-libs=ALL)
set_target_properties(kiln_optimizer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(kiln_cts kiln_optimizer)

set(program_sources
  harness/driver.cpp harness/json_results.cpp harness/main.cpp harness/options.cpp harness/outputs.cpp
  harness/scripts.cpp
  deqp/batch.cpp deqp/case_list.cpp deqp/expectations.cpp deqp/journal.cpp deqp/kept_shaders.cpp
  deqp/layer_share.cpp deqp/log.cpp deqp/process.cpp deqp/run.cpp deqp/summary.cpp)
add_executable(kiln-cts ${program_sources})
kiln_group_by_folder(kiln-cts ${program_sources})
find_library(RE2_LIBRARY re2 REQUIRED)
target_link_libraries(kiln-cts PRIVATE kiln_cts CLI11::CLI11 nlohmann_json::nlohmann_json ${RE2_LIBRARY})
target_include_directories(kiln-cts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# A run's time goes to glslang and the driver, so these files are built for a quick build.
target_compile_options(kiln_cts_script PRIVATE -O1)
target_compile_options(kiln_cts PRIVATE -O1)
target_compile_options(kiln-cts PRIVATE -O0)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lists/undefined-outputs.txt)
file(READ lists/undefined-outputs.txt undefined_outputs)
file(CONFIGURE OUTPUT undefined_outputs.inc CONTENT "R\"list(@undefined_outputs@)list\"\n" @ONLY)

# `kiln selftest` finds the cases in a build folder where it does in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/kiln/cts SYMBOLIC)

kiln_test(cts_test SOURCES tests/harness_test.cpp tests/script_test.cpp LINK kiln_cts)
kiln_test(cts_altered_test SOURCES tests/altered_test.cpp LINK kiln_cts)
kiln_fuzzer(script_fuzzer SOURCES tests/script_fuzzer.cpp LINK kiln_cts_script)

if(KILN_TESTS)
  set_tests_properties(cts_altered_test PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/kiln_icd.json)
  foreach(options "--wave 32" "--wave 64" "-O0" "--search" "--force-spill"
                  "--target gfx900" "--target gfx1100" "--target gfx1102 --wave 32"
                  "--target raven" "--target gfx1033" "--target gfx1151" "--target gfx1201 --wave 32")
    string(REGEX REPLACE "[- ]+" "_" suffix ${options})
    add_test(NAME cts_cases${suffix} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND kiln-cts cases --fail-skips --known-failures lists/known-failures.txt -j1)
    set_tests_properties(cts_cases${suffix} PROPERTIES ENVIRONMENT "KILN_OPTIONS=--check ${options}")
  endforeach()

  # This is not among the cases, which run many times, since an unpatched validator takes over a minute for it.
  foreach(chip gfx900 gfx1030 gfx1100)
    add_test(NAME cts_long_chains_${chip} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND kiln-cts tests/long_chains.amber --fail-skips)
    set_tests_properties(cts_long_chains_${chip} PROPERTIES ENVIRONMENT "KILN_OPTIONS=--check --target ${chip}")
  endforeach()

  # A sanitized library loads only into sanitized programs, which the shell is not.
  if(NOT KILN_SANITIZE)
    find_package(Python3 3.11 REQUIRED)
    foreach(test aco_test deqp_test)
      add_test(NAME ${test} COMMAND Python3::Interpreter -B -m unittest ${test}
               WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
      set_tests_properties(${test} PROPERTIES ENVIRONMENT KILN_BUILD=${PROJECT_BINARY_DIR})
    endforeach()
  endif()

  set(pass_tests ${CMAKE_CURRENT_BINARY_DIR}/without_each_pass.cmake)
  file(GENERATE OUTPUT ${pass_tests} CONTENT "
    set(kiln [[$<TARGET_FILE:kiln>]])
    set(kiln_cts [[$<TARGET_FILE:kiln-cts>]])
    include([[${CMAKE_CURRENT_SOURCE_DIR}/without_each_pass.cmake]])")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${pass_tests})
endif()

add_subdirectory(compare)
add_subdirectory(generate)
add_subdirectory(registers)
