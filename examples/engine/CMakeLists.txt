# The shader build of a small engine: permutations as files beside the game, and one pipeline inside it.
cmake_minimum_required(VERSION 3.21)
project(Engine LANGUAGES C)

if(NOT TARGET Kiln::kiln)
  find_package(Kiln 0.1 REQUIRED)
endif()

kiln_add_shaders(shaders MANIFEST shaders.json)

# The loading screen is drawn before any file is read, so it becomes a C header.
kiln_add_shaders(builtin_shaders HEADERS
  SOURCES shaders/loading.vert shaders/loading.frag
  BASE_DIRECTORY shaders
  INCLUDE_DIRECTORIES shaders/include)

add_executable(game game.c)
target_link_libraries(game PRIVATE builtin_shaders Kiln::core)
add_dependencies(game shaders)
