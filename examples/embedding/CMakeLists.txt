# A project of its own that links Kiln's libraries.
cmake_minimum_required(VERSION 3.21)
project(Embedding LANGUAGES C)

if(NOT TARGET Kiln::core)
  find_package(Kiln 0.1 REQUIRED)
endif()

add_executable(kiln-embed embed.c)
target_link_libraries(kiln-embed PRIVATE Kiln::core Kiln::glsl)
