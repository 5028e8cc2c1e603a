find_package(PNG REQUIRED)
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

foreach(stage vert frag)
  add_custom_command(OUTPUT scene.${stage}.h DEPENDS scene.${stage}
    COMMAND Vulkan::glslangValidator -V --quiet --vn scene_${stage} -o scene.${stage}.h
            ${CMAKE_CURRENT_SOURCE_DIR}/scene.${stage})
endforeach()

add_executable(kiln-scene main.cpp picture.cpp render.cpp scene.cpp scene.frag.h scene.vert.h)
target_include_directories(kiln-scene PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kiln-scene PRIVATE PNG::PNG Vulkan::Vulkan)

if(KILN_TESTS)
  add_test(NAME scene COMMAND kiln-scene scene.png ${CMAKE_CURRENT_SOURCE_DIR}/lavapipe.png)
  set_tests_properties(scene PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/kiln_icd.json)
endif()
