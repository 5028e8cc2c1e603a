# Mesa's side of versus-aco, of pipeline-creation and of scripts/compare-registers. They are built only on request.
if(NOT TARGET kiln_reflect)
  return()
endif()
find_package(nlohmann_json REQUIRED)
find_package(Vulkan REQUIRED)

add_library(kiln_pipeline_rows STATIC EXCLUDE_FROM_ALL pipeline_stats/create.cpp pipeline_stats/rows.cpp)
target_include_directories(kiln_pipeline_rows PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_pipeline_rows PUBLIC nlohmann_json::nlohmann_json kiln_reflect Vulkan::Vulkan)
# The time that matters is the driver's, so these are built for a quick build.
target_compile_options(kiln_pipeline_rows PUBLIC -O0)

add_executable(kiln-pipeline-stats EXCLUDE_FROM_ALL pipeline_stats/main.cpp)
target_link_libraries(kiln-pipeline-stats PRIVATE kiln_pipeline_rows)
add_executable(kiln-pipeline-commands EXCLUDE_FROM_ALL pipeline_stats/commands.cpp)
target_link_libraries(kiln-pipeline-commands PRIVATE kiln_pipeline_rows)
add_executable(kiln-pipeline-times EXCLUDE_FROM_ALL pipeline_stats/times.cpp)
target_link_libraries(kiln-pipeline-times PRIVATE kiln_pipeline_rows)
