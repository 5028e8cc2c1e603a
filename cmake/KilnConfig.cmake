# find_package(Kiln): the program Kiln::kiln, the libraries Kiln::core and Kiln::glsl, and kiln_add_shaders().
include("${CMAKE_CURRENT_LIST_DIR}/KilnTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KilnShaders.cmake")
