# The other side of versus-aco. Nothing else needs SPIRV-Cross, so this is built only on request.
find_package(spirv_cross_core QUIET)
if(NOT spirv_cross_core_FOUND)
  return()
endif()
find_package(nlohmann_json REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(kiln-pipeline-stats EXCLUDE_FROM_ALL
  pipeline_stats/create.cpp pipeline_stats/main.cpp pipeline_stats/reflect.cpp)
target_include_directories(kiln-pipeline-stats PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln-pipeline-stats PRIVATE nlohmann_json::nlohmann_json spirv-cross-core Vulkan::Vulkan)
