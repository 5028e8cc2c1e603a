set(sources
  device.cpp entry_points.cpp pipelines.cpp settings.cpp
  output/log.cpp
  program/objects.cpp program/read_graphics.cpp program/read_pipeline.cpp program/recipe.cpp program/spirv.cpp
  radv/binaries.cpp radv/fit.cpp radv/probe_shaders.cpp radv/probes.cpp radv/record.cpp radv/statistics.cpp
  radv/tested.cpp radv/workarounds.cpp)
add_library(kiln_layer MODULE ${sources})
kiln_group_by_folder(kiln_layer ${sources})
target_link_libraries(kiln_layer PRIVATE kiln_core kiln_vulkan_shared)
target_link_options(kiln_layer PRIVATE LINKER:-z,nodelete,--no-undefined
                                       LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(library_path ../../../lib/libkiln_layer.so)
configure_file(layer.json.in ${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d/kiln_layer.json @ONLY)
