# The functions that rewritten shaders call are GLSL, which the build compiles with Kiln's own front end.
add_executable(kiln_embed_runtime embed_runtime.cpp)
target_link_libraries(kiln_embed_runtime PRIVATE kiln_frontend)
set_target_properties(kiln_embed_runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(runtime_words ${CMAKE_CURRENT_BINARY_DIR}/check_runtime.inc)
add_custom_command(OUTPUT ${runtime_words} DEPENDS kiln_embed_runtime runtime.glsl layout.h
  COMMAND kiln_embed_runtime ${CMAKE_CURRENT_SOURCE_DIR}/runtime.glsl ${runtime_words} VERBATIM)

kiln_library(kiln_run_checks
  SOURCES arithmetic.cpp catalog.cpp checks.cpp context.cpp findings.cpp functions.cpp indices.cpp interface.cpp
          links.cpp loops.cpp memory.cpp module.cpp moves.cpp origins.cpp print_statements.cpp prints.cpp rewrite.cpp
          runtime.cpp shadows.cpp shared_memory.cpp source.cpp types.cpp variables.cpp wording.cpp writer.cpp
          ${runtime_words}
  LINK kiln_frontend kiln_spirv_in)
target_include_directories(kiln_run_checks PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Little of a run's time is spent here.
target_compile_options(kiln_run_checks PRIVATE -O1)
