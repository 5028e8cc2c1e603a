add_executable(kiln-embed embed.c)
target_link_libraries(kiln-embed PRIVATE Kiln::core Kiln::glsl)
set_target_properties(kiln-embed PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(kiln-embed PRIVATE -Wpedantic)

add_subdirectory(scene)
