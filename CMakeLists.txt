cmake_minimum_required(VERSION 3.25)
project(Kiln VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Targets.cmake)

foreach(folder ir frontend spirv_in opt isa/encoding isa/object isa api cli sim vulkan cts cts/aco examples bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
