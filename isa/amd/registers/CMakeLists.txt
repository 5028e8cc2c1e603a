kiln_library(kiln_registers SOURCES chip_layout.cpp moved_registers.cpp registers.cpp LINK fmt::fmt)

kiln_test(registers_test SOURCES tests/layout_test.cpp LINK kiln_encoding)
