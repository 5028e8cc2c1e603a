find_package(Vulkan REQUIRED)

kiln_library(kiln_vulkan
  SOURCES commands/binding.cpp commands/command_buffer.cpp commands/dynamic_state.cpp commands/launch.cpp
          commands/query.cpp commands/render_pass.cpp commands/rendering.cpp commands/texel_ops.cpp
          commands/transfer.cpp commands/work.cpp
          descriptors/layout.cpp descriptors/set.cpp descriptors/update.cpp
          device/device.cpp device/extensions.cpp device/features.cpp device/gpu.cpp device/instance.cpp
          device/limits.cpp device/private_data.cpp device/profile.cpp device/properties.cpp device/queue.cpp
          device/robustness.cpp device/versions.cpp
          pipelines/cache.cpp pipelines/compiler.cpp pipelines/executables.cpp pipelines/graphics_state.cpp
          pipelines/pipeline.cpp pipelines/shader.cpp
          resources/format_queries.cpp resources/formats.cpp resources/image.cpp resources/image_view.cpp
          resources/memory.cpp resources/sampler.cpp
  LINK kiln_core kiln_object kiln_sim kiln_sim_graphics kiln_vulkan_shared Vulkan::Headers fmt::fmt)

add_library(kiln_icd MODULE icd.cpp)
target_link_libraries(kiln_icd PRIVATE kiln_vulkan)
target_link_options(kiln_icd PRIVATE LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_icd PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
configure_file(icd.json ${PROJECT_BINARY_DIR}/kiln_icd.json COPYONLY)

kiln_test(vulkan_test
  SOURCES tests/driver_test.cpp tests/extensions_test.cpp tests/features_test.cpp tests/fixture.cpp
          tests/resources_test.cpp tests/simulation_test.cpp
  LINK kiln_glsl Vulkan::Vulkan)
if(KILN_TESTS)
  target_compile_definitions(vulkan_test PRIVATE KILN_ICD_MANIFEST="${PROJECT_BINARY_DIR}/kiln_icd.json")
  set_target_properties(vulkan_test PROPERTIES UNITY_BUILD ON)
  add_dependencies(vulkan_test kiln_icd)
endif()
kiln_fuzzer(cache_fuzzer SOURCES tests/cache_fuzzer.cpp device/private_data.cpp pipelines/cache.cpp LINK kiln_object Vulkan::Headers)
