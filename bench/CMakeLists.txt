# The other side of versus-aco. It is built only on request.
if(NOT TARGET kiln_reflect)
  return()
endif()
find_package(nlohmann_json REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(kiln-pipeline-stats EXCLUDE_FROM_ALL
  pipeline_stats/create.cpp pipeline_stats/main.cpp)
target_include_directories(kiln-pipeline-stats PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln-pipeline-stats PRIVATE nlohmann_json::nlohmann_json kiln_reflect Vulkan::Vulkan)
