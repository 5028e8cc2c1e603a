add_subdirectory(object)

kiln_library(kiln_isa SOURCES pass_runner.cpp reflect.cpp LINK kiln_object kiln_opt)

add_subdirectory(amd/registers)
add_subdirectory(amd/encoding)
add_subdirectory(amd)
