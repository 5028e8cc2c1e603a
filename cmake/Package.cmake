# The Debian package: `cpack --config build/CPackConfig.cmake`.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_PACKAGE_VENDOR "Kiln's developers")
# dpkg wants an address, and this domain is reserved for those that lead nowhere.
set(CPACK_PACKAGE_CONTACT "Kiln's developers <kiln@example.invalid>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "offline compiler from GLSL and SPIR-V to AMD GPU machine code")
set(CPACK_PACKAGE_DESCRIPTION "Kiln bakes shaders for AMD GPUs with no GPU, driver or LLVM at run time.
This package has the kiln program, the C libraries with their headers, files
for CMake and pkg-config, a simulated GPU on which kiln run runs shaders, and
a Vulkan layer that gives Kiln's code to Mesa's RADV driver when kiln launch
asks for it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, mesa-vulkan-drivers, pkgconf")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# CPack's own shlibs file comes with a warning about the driver, which no program links.
set(control ${PROJECT_BINARY_DIR}/package/control)
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT ${control}/shlibs CONTENT [[
libkiln ${PROJECT_VERSION_MAJOR} kiln (>= ${PROJECT_VERSION})
libkiln-glsl ${PROJECT_VERSION_MAJOR} kiln (>= ${PROJECT_VERSION})
]])
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

include(CPack)
