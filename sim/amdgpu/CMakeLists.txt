find_package(Vulkan REQUIRED)

kiln_library(kiln_sim_amdgpu
  SOURCES address_space.cpp assembly_state.cpp buffer_store.cpp color_format.cpp command_processor.cpp
          dispatch_packets.cpp draw_packets.cpp draw_state.cpp event_packets.cpp family.cpp framebuffer_state.cpp
          kernel_driver.cpp known_registers.cpp memory_packets.cpp output_state.cpp packets.cpp raster_state.cpp
          register_packets.cpp ring_redirection.cpp tiled_images.cpp
  LINK kiln_sim_graphics fmt::fmt)

# What scripts/with-radv preloads.
add_library(kiln_stand_in MODULE preload.cpp)
target_link_libraries(kiln_stand_in PRIVATE kiln_sim_amdgpu Vulkan::Headers ${CMAKE_DL_LIBS})
target_link_options(kiln_stand_in PRIVATE LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(kiln_relaunch MODULE relaunch.cpp)
add_dependencies(kiln_stand_in kiln_relaunch)
set_target_properties(kiln_stand_in kiln_relaunch PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# For `--compiler aco`: whichever RADV the library path leads to.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/radv_icd.json CONTENT
     [[{"file_format_version": "1.0.0", "ICD": {"library_path": "libvulkan_radeon.so", "api_version": "1.3.0"}}]])

kiln_test(sim_amdgpu_test
  SOURCES tests/draw_state_test.cpp tests/kernel_driver_test.cpp tests/packets_test.cpp tests/work_test.cpp
  LINK kiln_sim_amdgpu)
