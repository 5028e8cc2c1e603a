kiln_library(kiln_core
  SOURCES c_input.cpp c_pipeline.cpp c_structs.cpp check_interface.cpp check_state.cpp compiled.cpp deep_stack.cpp
          kiln.cpp options.cpp passes.cpp pipeline.cpp samplers.cpp seal.cpp search.cpp sources.cpp spelling.cpp stage_input.cpp
          targets.cpp
  LINK kiln_spirv_in kiln_opt kiln_amd fmt::fmt)
target_compile_definitions(kiln_core PRIVATE KILN_VERSION="${PROJECT_VERSION}")

kiln_library(kiln_glsl SOURCES kiln_glsl.cpp LINK kiln_core kiln_frontend)

# The libraries as others link them: lib/lib${file}.so, which exports the C functions and nothing else.
function(kiln_shared_library name file)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_library(kiln_${name}_shared SHARED $<TARGET_OBJECTS:kiln_${name}>)
  add_library(Kiln::${name} ALIAS kiln_${name}_shared)
  target_link_libraries(kiln_${name}_shared PRIVATE kiln_${name})
  target_link_options(kiln_${name}_shared PRIVATE LINKER:--version-script=${exports})
  target_include_directories(kiln_${name}_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  set_target_properties(kiln_${name}_shared PROPERTIES
    OUTPUT_NAME ${file} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    VERSION ${PROJECT_VERSION} EXPORT_NAME ${name} LINK_DEPENDS ${exports})
endfunction()

kiln_shared_library(core kiln)
kiln_shared_library(glsl kiln-glsl)
foreach(header kiln.h kiln_glsl.h)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()

kiln_test(api_test SOURCES tests/api_test.cpp LINK kiln_glsl)
kiln_test(api_passes_test SOURCES tests/passes_test.cpp LINK kiln_glsl)
kiln_test(search_test SOURCES tests/search_test.cpp LINK kiln_glsl)
kiln_test(compile_test SOURCES tests/compile_test.cpp LINK Kiln::core Kiln::glsl)
kiln_test(robustness_test SOURCES tests/memory_test.cpp tests/stack_test.cpp LINK Kiln::core Kiln::glsl)
kiln_fuzzer(elf_fuzzer SOURCES tests/elf_fuzzer.cpp LINK kiln_core)
