# glslang's package file uses the targets of these two without looking for them.
find_package(Threads REQUIRED)
foreach(package SPIRV-Headers SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang)
  find_package(${package} REQUIRED CONFIG)
endforeach()
# The target's name says how SPIRV-Tools was built.
set(spirv_tools SPIRV-Tools)
if(TARGET SPIRV-Tools-static)
  set(spirv_tools SPIRV-Tools-static)
endif()

kiln_library(kiln_frontend
  SOURCES embedded_text.cpp environment.cpp glsl.cpp glslang_log.cpp includer.cpp nesting.cpp source.cpp spirv.cpp
  LINK glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits ${spirv_tools} fmt::fmt
       SPIRV-Headers::SPIRV-Headers)
if(KILN_SANITIZE)
  # This check needs type information, and glslang is built without.
  target_compile_options(kiln_frontend PRIVATE -fno-sanitize=vptr)
endif()

kiln_test(frontend_test SOURCES tests/frontend_test.cpp LINK kiln_frontend)
