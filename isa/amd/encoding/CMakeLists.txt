kiln_library(kiln_encoding
  SOURCES assemblable.cpp check.cpp chip.cpp chip_tables.cpp decode.cpp disassemble.cpp dual.cpp encode.cpp
          instruction.cpp instruction_set.cpp opcode.cpp operand.cpp plain.cpp print.cpp
  LINK kiln_registers fmt::fmt)

kiln_test(kiln_encoding_test SOURCES tests/encoding_test.cpp tests/llvm_test.cpp tests/plain_test.cpp LINK kiln_encoding)
