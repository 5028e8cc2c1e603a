# What `cmake --install` copies. Every path inside is relative, so an installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME compiler)
set(staging ${PROJECT_BINARY_DIR}/package)
set(data_folder ${CMAKE_INSTALL_DATADIR}/kiln)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/kiln)

install(TARGETS kiln kiln_core_shared kiln_glsl_shared EXPORT KilnTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES api/kiln.h api/kiln_glsl.h TYPE INCLUDE)

# find_package(Kiln)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kiln)
write_basic_package_version_file(${staging}/KilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT KilnTargets NAMESPACE Kiln:: DESTINATION ${cmake_folder})
install(FILES cmake/KilnConfig.cmake cmake/KilnShaders.cmake ${staging}/KilnConfigVersion.cmake
        DESTINATION ${cmake_folder})

function(kiln_install_pkg_config name description)
  file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/kiln.pc.in ${staging}/${name}.pc @ONLY)
  install(FILES ${staging}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
kiln_install_pkg_config(kiln "Compiles SPIR-V to AMD GPU machine code")
kiln_install_pkg_config(kiln-glsl "Compiles GLSL and SPIR-V assembly to SPIR-V, for Kiln")

# kiln_install_printed(FILE FOLDER WORD...): what `kiln WORD...` prints, as a file.
function(kiln_install_printed file folder)
  add_custom_command(OUTPUT ${staging}/${file} COMMAND kiln ${ARGN} > ${staging}/${file} DEPENDS kiln VERBATIM)
  target_sources(kiln_manual PRIVATE ${staging}/${file})
  install(FILES ${staging}/${file} DESTINATION ${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(kiln_manual ALL)
  kiln_install_printed(kiln.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
  kiln_install_printed(kiln ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  kiln_install_printed(kiln.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
  # Debian's zsh looks in the first under /usr, and every zsh in the second under /usr/local.
  kiln_install_printed(_kiln ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completion zsh)
  install(FILES ${staging}/_kiln DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()

install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)
# What is linked into Kiln's own files brings its notices with it.
set(linked_packages libcli11-dev libmsgpack-cxx-dev libxxhash-dev nlohmann-json3-dev)
if(KILN_GLSLANG_NOTICES)
  install(FILES ${KILN_GLSLANG_NOTICES} DESTINATION ${doc_folder}/third-party)
else()
  list(APPEND linked_packages glslang-dev spirv-headers spirv-tools)
endif()
foreach(package IN LISTS linked_packages)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${doc_folder}/third-party RENAME ${package} OPTIONAL)
endforeach()
install(DIRECTORY docs DESTINATION ${doc_folder})
install(DIRECTORY examples/embedding examples/engine examples/run examples/shaders
        DESTINATION ${data_folder}/examples)
install(FILES examples/pbr.state.json DESTINATION ${data_folder}/examples)

# The layer is explicit: a program gets it only if its environment names it. `kiln launch` looks for the manifest
# beside the folder of programs.
set(private_folder ${CMAKE_INSTALL_LIBDIR}/kiln)
set(layers_folder ${CMAKE_INSTALL_DATADIR}/vulkan/explicit_layer.d)
file(RELATIVE_PATH library_path ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/explicit_layer.d
     ${CMAKE_INSTALL_FULL_LIBDIR}/kiln/lib/libkiln_layer.so)
configure_file(vulkan/layer/layer.json.in ${staging}/kiln_layer.json @ONLY)
install(TARGETS kiln_layer DESTINATION ${private_folder}/lib)
install(FILES ${staging}/kiln_layer.json DESTINATION ${layers_folder})

# kiln-cts and `kiln run` find their driver as in a build folder. The manifest stays out of the loader's folders, where
# every Vulkan program on the machine would take the simulator for a GPU.
if(KILN_SIMULATOR)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME simulator)
  install(TARGETS kiln-cts DESTINATION ${private_folder}/bin)
  install(TARGETS kiln_icd kiln_optimizer kiln_run DESTINATION ${private_folder}/lib)
  install(FILES ${PROJECT_BINARY_DIR}/kiln_icd.json DESTINATION ${private_folder})
  file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(CREATE_LINK ${libraries_from_programs}/kiln/bin/kiln-cts ${staging}/kiln-cts SYMBOLIC)
  install(FILES ${staging}/kiln-cts TYPE BIN)
  install(DIRECTORY cts/cases cts/lists DESTINATION ${data_folder}/cts)
endif()
