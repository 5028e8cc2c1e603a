find_package(Vulkan REQUIRED)

# The whole driver but for its compiler, which pipelines/compiler.h describes.
kiln_library(kiln_vulkan
  SOURCES commands/binding.cpp commands/command_buffer.cpp commands/dynamic_state.cpp commands/launch.cpp
          commands/query.cpp commands/render_pass.cpp commands/rendering.cpp commands/texel_ops.cpp
          commands/transfer.cpp commands/work.cpp
          descriptors/layout.cpp descriptors/set.cpp
          device/capabilities.cpp device/device.cpp device/gpu.cpp device/instance.cpp device/queue.cpp
          pipelines/cache.cpp pipelines/executables.cpp pipelines/graphics_state.cpp pipelines/pipeline.cpp
          resources/formats.cpp resources/image.cpp resources/memory.cpp resources/sampler.cpp
          icd.cpp
  LINK kiln_object kiln_sim kiln_sim_graphics Vulkan::Headers fmt::fmt)

# kiln_driver(NAME SOURCES ... [LINK ...]): the driver on a compiler, and NAME.json for the loader.
function(kiln_driver name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} MODULE ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE kiln_vulkan ${ARG_LINK})
  target_link_options(${name} PRIVATE LINKER:--undefined=vk_icdGetInstanceProcAddr,--no-undefined
                                      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/icd.json.in ${PROJECT_BINARY_DIR}/${name}.json @ONLY)
endfunction()

kiln_driver(kiln_icd SOURCES pipelines/kiln_compiler.cpp LINK kiln_core)

kiln_test(vulkan_test SOURCES tests/driver_test.cpp tests/features_test.cpp tests/fixture.cpp LINK kiln_glsl Vulkan::Vulkan)
if(KILN_TESTS)
  target_compile_definitions(vulkan_test PRIVATE KILN_ICD_MANIFEST="${PROJECT_BINARY_DIR}/kiln_icd.json")
  set_target_properties(vulkan_test PROPERTIES UNITY_BUILD ON)
  add_dependencies(vulkan_test kiln_icd)
endif()
kiln_fuzzer(cache_fuzzer SOURCES tests/cache_fuzzer.cpp pipelines/cache.cpp LINK kiln_object Vulkan::Headers)
