# Messages name SPIR-V's enumerants, so a table of names is made from the header that numbers them.
get_target_property(spirv_include SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
file(READ ${spirv_include}/spirv/unified1/spirv.hpp11 spirv_header)
set(names "")
foreach(enumeration Op Capability BuiltIn ExecutionModel ExecutionMode StorageClass Dim)
  string(REGEX MATCH "enum class ${enumeration} : unsigned {[^}]*" body "${spirv_header}")
  string(REGEX MATCHALL "[A-Za-z0-9_]+ = [0-9]+," rows "${body}")
  string(REGEX REPLACE "([A-Za-z0-9_]+) = ([0-9]+),;?" "\\2 \\1," rows "${rows}")
  string(APPEND names "KILN_NAMES(${enumeration}, \",${rows}\")\n")
endforeach()
file(CONFIGURE OUTPUT generated/spirv_names.inc CONTENT "${names}")

kiln_library(kiln_spirv_in
  SOURCES access.cpp aliasing.cpp amd_instructions.cpp arithmetic.cpp atomics.cpp
          bindings.cpp builtins.cpp composites.cpp constants.cpp context.cpp
          control_flow.cpp declarations.cpp features.cpp float_controls.cpp geometry.cpp glsl_std.cpp glsl_vectors.cpp image.cpp
          interface.cpp locals.cpp matrices.cpp
          memory.cpp module.cpp names.cpp source_lines.cpp structure.cpp subgroup.cpp switch.cpp transcendental.cpp
          tables.cpp translator.cpp types.cpp variable_pointers.cpp variables.cpp
  LINK kiln_ir SPIRV-Headers::SPIRV-Headers)
target_include_directories(kiln_spirv_in PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
# Handlers are small and share one set of headers: as one unit they build faster and inline into each other.
set_target_properties(kiln_spirv_in PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

kiln_test(spirv_in_test
  SOURCES tests/arithmetic_test.cpp tests/control_flow_test.cpp tests/harness.cpp tests/interface_test.cpp
          tests/memory_test.cpp tests/pointer_test.cpp tests/refusal_test.cpp
  LINK kiln_spirv_in kiln_frontend)
if(KILN_TESTS)
  set_target_properties(spirv_in_test PROPERTIES UNITY_BUILD ON)
endif()
kiln_fuzzer(spirv_fuzzer SOURCES tests/spirv_fuzzer.cpp tests/spirv_mutator.cpp LINK kiln_core)
