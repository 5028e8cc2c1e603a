find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Vulkan REQUIRED)
find_package(ZLIB REQUIRED)

# State files name formats as Vulkan's header does.
file(STRINGS ${Vulkan_INCLUDE_DIR}/vulkan/vulkan_core.h formats REGEX "^ +VK_FORMAT_[A-Za-z0-9_]+ = [0-9]+,$")
list(TRANSFORM formats REPLACE "^ +VK_FORMAT_([^ ]+) = ([0-9]+),$" "{\"\\1\", \\2},")
list(JOIN formats "\n" formats)
file(CONFIGURE OUTPUT format_names.inc CONTENT "${formats}\n")

# So do the messages that refuse a captured pipeline's structures and dynamic states.
foreach(kind structure_type dynamic_state)
  string(TOUPPER VK_${kind}_ prefix)
  file(STRINGS ${Vulkan_INCLUDE_DIR}/vulkan/vulkan_core.h names REGEX "^ +${prefix}[A-Za-z0-9_]+ = [0-9]+,$")
  list(TRANSFORM names REPLACE "^ +([^ ]+) = ([0-9]+),$" "{\\2, \"\\1\"},")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${kind}_names.inc CONTENT "${names}\n")
endforeach()

# The readers of manifests and state files, which work on text in memory.
kiln_library(kiln_cli_input
  SOURCES input/budget.cpp input/json.cpp input/manifest.cpp input/permutations.cpp input/settings.cpp
          input/shader_file.cpp input/specialization.cpp input/state_file.cpp
  LINK kiln_core kiln_frontend)
target_link_libraries(kiln_cli_input PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(kiln_cli_input PRIVATE ${PROJECT_BINARY_DIR})

add_subdirectory(analyze)

kiln_library(kiln_cli
  SOURCES arguments.cpp check_arguments.cpp
          bake/build.cpp bake/depfile.cpp bake/guard.cpp bake/includes.cpp bake/job.cpp bake/load.cpp bake/messages.cpp
          bake/ninja.cpp bake/output.cpp bake/plan.cpp bake/progress.cpp bake/record.cpp bake/shared_modules.cpp
          bake/survey.cpp bake/tidy.cpp bake/watch.cpp bake/worker.cpp
          folder/filter.cpp folder/grouping.cpp folder/init.cpp folder/interface.cpp folder/listing.cpp
          folder/pairing.cpp folder/probe.cpp
          fossilize/archive.cpp fossilize/capture.cpp fossilize/graphics.cpp fossilize/layout.cpp fossilize/node.cpp
          fossilize/refusals.cpp fossilize/robustness.cpp fossilize/shaders.cpp fossilize/state.cpp
          glslc/container.cpp glslc/flags.cpp glslc/preprocess.cpp glslc/spelling.cpp glslc/validator_flags.cpp
          gpu/case_runner.cpp gpu/child.cpp gpu/launch.cpp gpu/layer_log.cpp gpu/layer_setup.cpp gpu/selftest.cpp
          gpu/synced_report.cpp
          isolated/allowance.cpp isolated/back_end.cpp isolated/channel.cpp isolated/front_end.cpp
          isolated/subprocess.cpp isolated/warm_up.cpp
          manual/commands.cpp manual/completion.cpp manual/man_page.cpp
          report/gate.cpp report/limits.cpp report/report.cpp report/report_formats.cpp report/statistics.cpp
          run/entry.cpp run/option_values.cpp run/options.cpp
          store/cache.cpp store/digest.cpp store/encoding.cpp store/journal.cpp
          system/files.cpp system/paths.cpp system/process.cpp system/random_access.cpp system/status.cpp
          system/terminal.cpp
  LINK kiln_analyze kiln_cli_input kiln_spirv_in)
target_link_libraries(kiln_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(kiln_cli PRIVATE ${PROJECT_BINARY_DIR} ${Vulkan_INCLUDE_DIR})
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(kiln_cli SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
include(GNUInstallDirs)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR}/.. ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(run/entry.cpp PROPERTIES COMPILE_DEFINITIONS KILN_PRIVATE_FOLDER="${libraries}/kiln")
# These files are slow to optimise, and little of the program's time is theirs.
set_source_files_properties(arguments.cpp input/json.cpp input/manifest.cpp bake/messages.cpp bake/ninja.cpp
                            bake/watch.cpp report/gate.cpp report/limits.cpp report/report.cpp report/report_formats.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(manual/commands.cpp manual/completion.cpp manual/man_page.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(kiln main.cpp)
target_link_libraries(kiln PRIVATE kiln_cli)

kiln_test(cli_test SOURCES tests/cli_test.cpp LINK kiln_cli)
kiln_fuzzer(json_fuzzer SOURCES tests/json_fuzzer.cpp LINK kiln_cli_input)
kiln_fuzzer(fossilize_fuzzer SOURCES tests/fossilize_fuzzer.cpp LINK kiln_cli)

if(KILN_TESTS)
  find_package(Python3 3.11 REQUIRED)
  foreach(test analyze_test bake_test build_system_test debug_info_test folder_test fossilize_test glslc_test
               isolation_test launch_test manifest_test manual_test overwrite_test saved_files_test sections_test)
    add_test(NAME ${test} COMMAND Python3::Interpreter -B -m unittest ${test}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
    set_tests_properties(${test} PROPERTIES ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
  endforeach()
  add_test(NAME program_test COMMAND Python3::Interpreter -B -m unittest program_test report_test summary_test targets_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(program_test PROPERTIES ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
  # A sanitized library loads only into sanitized programs, which Mesa's stub and the shell are not.
  if(NOT KILN_SANITIZE)
    add_test(NAME selftest_test COMMAND Python3::Interpreter -B -m unittest selftest_test
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
    set_tests_properties(selftest_test PROPERTIES ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
  endif()
  add_test(NAME limits_test COMMAND Python3::Interpreter -B -m unittest limits_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(limits_test PROPERTIES ENVIRONMENT "KILN=$<TARGET_FILE:kiln>;KILN_SANITIZE=${KILN_SANITIZE}")
endif()
