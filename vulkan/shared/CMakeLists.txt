find_package(nlohmann_json REQUIRED)
find_package(Vulkan REQUIRED)

kiln_library(kiln_vulkan_shared
  SOURCES capture.cpp files.cpp specialize.cpp
  LINK nlohmann_json::nlohmann_json SPIRV-Headers::SPIRV-Headers Vulkan::Headers)
target_include_directories(kiln_vulkan_shared PRIVATE ${PROJECT_BINARY_DIR})
