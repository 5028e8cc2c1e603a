# Build settings, and the functions with which each folder declares its library, its tests and its fuzzers.

include(CMakeDependentOption)
option(KILN_SIMULATOR "Build the simulator, its Vulkan driver, kiln-cts and the examples" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(KILN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} KILN_SIMULATOR OFF)
option(KILN_WERROR "Treat warnings as errors" OFF)
option(KILN_UNITY "Compile the sources that a target has in one folder as one unit" ON)
set(KILN_SANITIZE "" CACHE STRING "address, thread or fuzzer: see cmake/Sanitizers.cmake")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# An installed Kiln goes on finding libraries that were not in the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Constant folding and the simulator must round alike on every host, so the host compiler may not fuse.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(KILN_WERROR)
  add_compile_options(-Werror)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/Sanitizers.cmake)

find_package(fmt REQUIRED)
if(KILN_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_custom_target(unit_tests)
endif()

set(layers_script ${CMAKE_CURRENT_LIST_DIR}/CheckLayers.cmake)
set(layers_stamp ${PROJECT_BINARY_DIR}/layers.stamp)
add_custom_command(OUTPUT ${layers_stamp} DEPFILE ${layers_stamp}.d DEPENDS ${layers_script}
  COMMAND ${CMAKE_COMMAND} -D ROOT=${PROJECT_SOURCE_DIR} -D STAMP=${layers_stamp} -P ${layers_script}
  COMMENT "Checking that no include crosses the layers" VERBATIM)
add_custom_target(kiln_check_layers DEPENDS ${layers_stamp})

# Most of a source's time in the compiler and in clang-tidy goes to its headers, which a unit reads only once.
function(kiln_group_by_folder target)
  if(NOT KILN_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  list(FILTER ARGN EXCLUDE REGEX "^/") # Generated sources, whose unit would be named after the build folder.
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# kiln_library(NAME SOURCES ... [LINK ...]): a static library whose headers are included by their path from the root.
function(kiln_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  kiln_group_by_folder(${name} ${ARG_SOURCES})
  add_dependencies(${name} kiln_check_layers)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
endfunction()

# kiln_test(NAME SOURCES ... [LINK ...]): a GoogleTest program that runs in its folder's source directory.
function(kiln_test name)
  if(NOT KILN_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  kiln_group_by_folder(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  # Optimising test code costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS unit)
  add_dependencies(unit_tests ${name})
endfunction()

# kiln_fuzzer(NAME SOURCES ... [LINK ...]): a libFuzzer program, fuzzers/NAME. Other builds only compile its sources.
function(kiln_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  if(KILN_SANITIZE STREQUAL fuzzer)
    add_executable(${name} ${ARG_SOURCES})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  elseif(KILN_TESTS)
    add_library(${name} OBJECT ${ARG_SOURCES})
    target_compile_options(${name} PRIVATE -O0)
  else()
    return()
  endif()
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
endfunction()
