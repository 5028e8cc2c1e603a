kiln_library(kiln_declarations SOURCES declarations.cpp LINK SPIRV-Headers::SPIRV-Headers)
target_compile_options(kiln_declarations PRIVATE -O1)

# Nothing but the rest of this folder and bench/ needs SPIRV-Cross, so the rest builds without it.
find_package(spirv_cross_core QUIET)
if(NOT spirv_cross_core_FOUND)
  message(STATUS "SPIRV-Cross is not installed, so kiln-compare is not built")
  return()
endif()

kiln_library(kiln_reflect SOURCES reflect.cpp LINK kiln_declarations spirv-cross-core Vulkan::Headers)
kiln_library(kiln_compare SOURCES inputs.cpp judge.cpp outputs.cpp ratios.cpp runner.cpp summary.cpp workload.cpp
  LINK kiln_cts kiln_reflect)
add_executable(kiln-compare main.cpp)
target_link_libraries(kiln-compare PRIVATE kiln_compare CLI11::CLI11)

target_compile_options(kiln_reflect PRIVATE -O0)
target_compile_options(kiln_compare PRIVATE -O1)
target_compile_options(kiln-compare PRIVATE -O0)

kiln_test(compare_ratios_test SOURCES tests/ratios_test.cpp LINK kiln_compare)
if(KILN_TESTS)
  find_package(Python3 3.11 REQUIRED)
  add_test(NAME compare_test COMMAND Python3::Interpreter -B -m unittest compare_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(compare_test PROPERTIES ENVIRONMENT KILN_COMPARE=$<TARGET_FILE:kiln-compare>)
endif()
