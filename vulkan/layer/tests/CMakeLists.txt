# These run Mesa on the stand-in, which is preloaded and so cannot follow a sanitizer's runtime.
if(NOT KILN_TESTS OR KILN_SANITIZE)
  return()
endif()
find_package(nlohmann_json REQUIRED)
find_package(Python3 3.11 REQUIRED)
find_package(Vulkan REQUIRED)

add_library(kiln_faults_layer MODULE faults_layer.cpp)
target_include_directories(kiln_faults_layer PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_faults_layer PRIVATE Vulkan::Headers)
set_target_properties(kiln_faults_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/layers)
configure_file(faults_layer.json ${PROJECT_BINARY_DIR}/tests/layers/faults_layer.json COPYONLY)

add_executable(layer_api_test api_test.cpp ../../driver/tests/fixture.cpp)
target_link_libraries(layer_api_test PRIVATE kiln_glsl nlohmann_json::nlohmann_json Vulkan::Vulkan GTest::gmock
                                             GTest::gtest_main)
target_compile_definitions(layer_api_test PRIVATE KILN_ICD_MANIFEST="")
target_compile_options(layer_api_test PRIVATE -O0)
set_target_properties(layer_api_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME layer_test COMMAND Python3::Interpreter -B -m unittest layer_test
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(layer_test PROPERTIES ENVIRONMENT KILN_BUILD=${PROJECT_BINARY_DIR})
