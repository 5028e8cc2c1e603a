kiln_library(kiln_frontend
  SOURCES embedded_text.cpp environment.cpp foreign.cpp glsl.cpp glslang_log.cpp includer.cpp nesting.cpp novelty.cpp
          pragma_once.cpp sections.cpp source.cpp spirv.cpp
  LINK kiln_glslang fmt::fmt SPIRV-Headers::SPIRV-Headers)
if(KILN_SANITIZE)
  # This check needs type information, and glslang is built without.
  target_compile_options(kiln_frontend PRIVATE -fno-sanitize=vptr)
endif()

kiln_test(frontend_test SOURCES tests/frontend_test.cpp LINK kiln_frontend)

if(KILN_TESTS)
  find_package(Python3 3.11 REQUIRED)
  add_test(NAME folding_test COMMAND Python3::Interpreter -B -m unittest folding_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(folding_test PROPERTIES ENVIRONMENT
                       "KILN_CTS=$<TARGET_FILE:kiln-cts>;KILN_GLSLANG_FOLDS_RIGHT=${KILN_GLSLANG_FOLDS_RIGHT}")
endif()
