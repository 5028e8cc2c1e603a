# Finds the front end's libraries, and defines kiln_glslang (glslang with SPIRV-Tools) and SPIRV-Headers::SPIRV-Headers.
# The first choice is a glslang under CMAKE_PREFIX_PATH, the second is that of scripts/build-glslang, and the last is
# the system's. It also sets:
#   KILN_GLSLANG_FOLDS_RIGHT   whether the choice folds constants rightly
#   KILN_GLSLANG_NOTICES       the licences of the second choice
#   KILN_FOREIGN_LIBRARIES     the folder of a choice that is neither ours nor in the system's packages

option(KILN_SYSTEM_GLSLANG "Link the system's glslang and SPIRV-Tools, not those of scripts/build-glslang" OFF)

function(kiln_use_cached_glslang prefix)
  set(libraries glslang glslang-default-resource-limits SPIRV-Tools)
  list(TRANSFORM libraries REPLACE ".+" "${prefix}/lib/lib\\0.a")
  target_link_libraries(kiln_glslang INTERFACE ${libraries})
  target_include_directories(kiln_glslang INTERFACE ${prefix}/include)
  if(NOT TARGET SPIRV-Headers::SPIRV-Headers)
    add_library(SPIRV-Headers::SPIRV-Headers INTERFACE IMPORTED)
    target_include_directories(SPIRV-Headers::SPIRV-Headers INTERFACE ${prefix}/include)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${libraries})
  file(GLOB notices ${prefix}/licenses/*)
  set(KILN_GLSLANG_NOTICES ${notices} PARENT_SCOPE)
  set(KILN_GLSLANG_FOLDS_RIGHT ON PARENT_SCOPE)
endfunction()

function(kiln_use_installed_glslang)
  # glslang's package file uses the targets of SPIRV-Tools without looking for them.
  foreach(package SPIRV-Headers SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang)
    find_package(${package} QUIET CONFIG)
    if(NOT ${package}_FOUND)
      message(FATAL_ERROR "There is no ${package}. Run scripts/build-glslang, or name a prefix in CMAKE_PREFIX_PATH.")
    endif()
  endforeach()
  set(libraries glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
  # The target's name says how SPIRV-Tools was built.
  target_link_libraries(kiln_glslang INTERFACE ${libraries}
                        $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>)
  get_target_property(library glslang::glslang LOCATION)
  cmake_path(GET library PARENT_PATH folder)
  if(NOT folder MATCHES "^/usr/lib")
    set(KILN_FOREIGN_LIBRARIES ${folder} PARENT_SCOPE)
  endif()
  if(CMAKE_CROSSCOMPILING)
    message(WARNING "A cross build cannot try whether the glslang in ${glslang_DIR} folds constants rightly.")
    return()
  endif()
  try_run(status compiled SOURCES ${PROJECT_SOURCE_DIR}/cmake/folding_probe.cpp NO_CACHE
          LINK_LIBRARIES ${libraries} Threads::Threads COMPILE_OUTPUT_VARIABLE log RUN_OUTPUT_VARIABLE wrong)
  if(NOT compiled)
    message(FATAL_ERROR "The glslang in ${glslang_DIR} cannot be linked:\n${log}")
  elseif(status EQUAL 0)
    set(KILN_GLSLANG_FOLDS_RIGHT ON PARENT_SCOPE)
  else()
    message(WARNING "The glslang in ${glslang_DIR} folds constants wrongly, so Kiln will give wrong results for "
                    "GLSL such as:\n${wrong}scripts/build-glslang builds one that folds them rightly.")
  endif()
endfunction()

function(kiln_find_cached_glslang result)
  # A change to the recipe changes the folder.
  file(GLOB_RECURSE recipe CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/frontend/glslang/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipe})
  find_path(chosen glslang/Public/ShaderLang.h NO_CACHE NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)
  if(chosen OR KILN_SYSTEM_GLSLANG OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/build-glslang --where
                  OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_DIRECTORY "${prefix}")
    set(${result} ${prefix} PARENT_SCOPE)
  endif()
endfunction()

find_package(Threads REQUIRED)
add_library(kiln_glslang INTERFACE IMPORTED)
target_link_libraries(kiln_glslang INTERFACE Threads::Threads)
set(KILN_GLSLANG_FOLDS_RIGHT OFF)
set(KILN_GLSLANG_NOTICES "")
kiln_find_cached_glslang(kiln_cached_glslang)
if(kiln_cached_glslang)
  kiln_use_cached_glslang(${kiln_cached_glslang})
else()
  kiln_use_installed_glslang()
endif()
