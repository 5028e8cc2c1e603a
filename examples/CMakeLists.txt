# engine/ is built by the tests of the installed package, as its users build it.
add_subdirectory(embedding)
set_target_properties(kiln-embed PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(kiln-embed PRIVATE -Wpedantic)

if(KILN_TESTS)
  add_test(NAME example_embed COMMAND kiln-embed)
  add_test(NAME example_shaders COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-corpus ${CMAKE_CURRENT_SOURCE_DIR}/shaders
                                        --kiln $<TARGET_FILE:kiln>)
endif()

add_subdirectory(scene)
