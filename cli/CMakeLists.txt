find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Vulkan REQUIRED)

# State files name formats as Vulkan's header does.
file(STRINGS ${Vulkan_INCLUDE_DIR}/vulkan/vulkan_core.h formats REGEX "^ +VK_FORMAT_[A-Za-z0-9_]+ = [0-9]+,$")
list(TRANSFORM formats REPLACE "^ +VK_FORMAT_([^ ]+) = ([0-9]+),$" "{\"\\1\", \\2},")
list(JOIN formats "\n" formats)
file(CONFIGURE OUTPUT format_names.inc CONTENT "${formats}\n")

kiln_library(kiln_cli
  SOURCES arguments.cpp build.cpp files.cpp job.cpp json.cpp load.cpp process.cpp report.cpp report_formats.cpp
          shader_file.cpp shared_modules.cpp specialization.cpp state_file.cpp statistics.cpp status.cpp worker.cpp
  LINK kiln_core kiln_frontend kiln_spirv_in)
target_link_libraries(kiln_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(kiln_cli PRIVATE ${PROJECT_BINARY_DIR})
# These files are slow to optimise, and little of the program's time is theirs.
set_source_files_properties(arguments.cpp json.cpp report.cpp report_formats.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(kiln main.cpp)
target_link_libraries(kiln PRIVATE kiln_cli)

kiln_test(cli_test SOURCES tests/cli_test.cpp LINK kiln_cli)

if(KILN_TESTS)
  find_package(Python3 3.11 REQUIRED)
  add_test(NAME program_test COMMAND Python3::Interpreter -B -m unittest debug_info_test program_test report_test targets_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(program_test PROPERTIES ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
endif()
