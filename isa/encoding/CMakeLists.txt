kiln_library(kiln_encoding
  SOURCES check.cpp chip.cpp decode.cpp disassemble.cpp encode.cpp instruction.cpp opcode.cpp operand.cpp print.cpp
  LINK fmt::fmt)

kiln_test(kiln_encoding_test SOURCES tests/encoding_test.cpp tests/llvm_test.cpp LINK kiln_encoding)
