find_package(msgpack REQUIRED)
find_package(nlohmann_json REQUIRED)

kiln_library(kiln_object
  SOURCES dwarf.cpp read_elf.cpp read_metadata.cpp write_elf.cpp write_metadata.cpp)
target_link_libraries(kiln_object PRIVATE fmt::fmt msgpackc-cxx nlohmann_json::nlohmann_json)
target_compile_definitions(kiln_object PRIVATE MSGPACK_NO_BOOST)

kiln_test(object_test SOURCES tests/elf_test.cpp LINK kiln_object)
