# A project of its own, which scripts/build-glslang builds once: the parts of glslang and SPIRV-Tools that Kiln links.
# SOURCES is the folder into which the three source packages were unpacked.
cmake_minimum_required(VERSION 3.25)
project(KilnGlslang LANGUAGES C CXX)

set(CMAKE_BUILD_TYPE Release)
# glslang folds constants with the host's arithmetic, so integers must wrap and floats must not fuse.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -fwrapv -ffp-contract=off -w")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # The variables below then override the packages' options.
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

set(SPIRV-Headers_SOURCE_DIR ${SOURCES}/spirv-headers)
set(SPIRV_SKIP_EXECUTABLES ON)
set(SPIRV_SKIP_TESTS ON)
set(SPIRV_WERROR OFF)
set(SKIP_SPIRV_TOOLS_INSTALL ON)
add_subdirectory(${SOURCES}/spirv-tools spirv-tools EXCLUDE_FROM_ALL)

foreach(part BUILD_EXTERNAL ENABLE_GLSLANG_BINARIES ENABLE_HLSL ENABLE_OPT ENABLE_PCH ENABLE_SPVREMAPPER)
  set(${part} OFF)
endforeach()
add_subdirectory(${SOURCES}/glslang glslang EXCLUDE_FROM_ALL)

target_compile_definitions(glslang PRIVATE YYMAXDEPTH=20000) # The parser's stack then holds 1,023 levels of braces.

# Most of the time goes to headers, which a unit of many sources reads once. These sources clash with others in a unit.
set_target_properties(SPIRV-Tools-static glslang PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
set_source_files_properties(${SOURCES}/glslang/glslang/MachineIndependent/glslang_tab.cpp
                            ${SOURCES}/glslang/SPIRV/GlslangToSpv.cpp ${SOURCES}/glslang/SPIRV/SpvBuilder.cpp
                            TARGET_DIRECTORY glslang PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(file operand spirv_reducer_options val/validate_ray_tracing_reorder)
  set_source_files_properties(${SOURCES}/spirv-tools/source/${file}.cpp
                              TARGET_DIRECTORY SPIRV-Tools-static PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()

set(libraries glslang glslang-default-resource-limits SPIRV-Tools-static)
set_target_properties(${libraries} PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS ${libraries} DESTINATION lib)
foreach(header Include/ResourceLimits.h Include/visibility.h MachineIndependent/Versions.h Public/ResourceLimits.h
               Public/ShaderLang.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${SOURCES}/glslang/glslang/${header} DESTINATION include/glslang/${folder})
endforeach()
install(FILES ${SOURCES}/glslang/SPIRV/GlslangToSpv.h ${SOURCES}/glslang/SPIRV/Logger.h
        DESTINATION include/glslang/SPIRV)
install(FILES ${SOURCES}/spirv-tools/include/spirv-tools/libspirv.h
              ${SOURCES}/spirv-tools/include/spirv-tools/libspirv.hpp DESTINATION include/spirv-tools)
install(DIRECTORY ${SOURCES}/spirv-headers/include/spirv/unified1 DESTINATION include/spirv)
install(FILES ${SOURCES}/glslang/LICENSE.txt DESTINATION licenses RENAME glslang)
install(FILES ${SOURCES}/spirv-headers/LICENSE DESTINATION licenses RENAME spirv-headers)
install(FILES ${SOURCES}/spirv-tools/LICENSE DESTINATION licenses RENAME spirv-tools)
