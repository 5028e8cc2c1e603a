# `kiln run`: a module that the kiln program loads. Its options and entry.cpp are part of kiln_cli.
find_package(OpenEXR REQUIRED CONFIG)
find_package(PNG REQUIRED)
find_package(TinyGLTF REQUIRED CONFIG)
find_package(tinyobjloader REQUIRED CONFIG)
find_package(Vulkan REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)

add_subdirectory(check)

kiln_library(kiln_run_core
  SOURCES checking.cpp execution.cpp outputs.cpp program.cpp run_file.cpp workload.cpp
          formats/array.cpp formats/data_files.cpp formats/mesh.cpp formats/numbers.cpp
          formats/picture.cpp formats/typed_data.cpp
          codecs/exr.cpp codecs/gltf.cpp codecs/npy.cpp codecs/obj.cpp codecs/png.cpp codecs/stb.cpp
          inputs/attributes.cpp inputs/block.cpp inputs/block_defaults.cpp inputs/buffers.cpp inputs/cells.cpp
          inputs/full_screen.cpp inputs/geometry.cpp inputs/names.cpp inputs/requests.cpp inputs/wanted_outputs.cpp
          images/images.cpp images/layers.cpp images/samplers.cpp images/texels.cpp
          profile/loop_lines.cpp profile/profiler.cpp profile/progress_bar.cpp profile/traced_run.cpp
          shader/access.cpp shader/image_formats.cpp shader/listing.cpp shader/module.cpp shader/reflect.cpp
          shader/types.cpp shader/varyings.cpp
  LINK kiln_cli kiln_cts kiln_declarations kiln_run_checks kiln_vulkan_shared)
target_link_libraries(kiln_run_core PRIVATE OpenEXR::OpenEXR PNG::PNG TinyGLTF::TinyGLTF tinyobjloader::tinyobjloader
                                            ${STB_LIBRARY})
# A run's time goes to the simulator, so these files are built for a quick build.
target_compile_options(kiln_run_core PRIVATE -O1)

add_library(kiln_run MODULE command.cpp)
target_link_libraries(kiln_run PRIVATE kiln_run_core)
target_compile_options(kiln_run PRIVATE -O0)
target_link_options(kiln_run PRIVATE LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_run PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(kiln_run kiln kiln_icd)

if(KILN_TESTS)
  find_package(Python3 3.11 REQUIRED)
  set(tests buffers_test checks_test draws_test images_test profile_test)
  # A sanitized program cannot run on Mesa's own C library.
  if(NOT KILN_SANITIZE)
    list(APPEND tests examples_test)
  endif()
  foreach(test IN LISTS tests)
    add_test(NAME run_${test} COMMAND Python3::Interpreter -B -m unittest ${test}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
    set_tests_properties(run_${test} PROPERTIES
                         ENVIRONMENT "KILN=$<TARGET_FILE:kiln>;PYTHONPATH=${PROJECT_SOURCE_DIR}/cli/tests")
  endforeach()
endif()
