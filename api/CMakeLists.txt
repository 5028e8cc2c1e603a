kiln_library(kiln_core
  SOURCES c_input.cpp c_pipeline.cpp c_structs.cpp check_state.cpp kiln.cpp listing.cpp options.cpp pipeline.cpp
          spelling.cpp stage_input.cpp
  LINK kiln_encoding kiln_object fmt::fmt)
target_compile_definitions(kiln_core PRIVATE KILN_VERSION="${PROJECT_VERSION}")
# Those who embed Kiln write #include <kiln.h>.
target_include_directories(kiln_core INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
add_library(Kiln::core ALIAS kiln_core)

kiln_library(kiln_glsl SOURCES kiln_glsl.cpp LINK kiln_core kiln_frontend)
add_library(Kiln::glsl ALIAS kiln_glsl)
