kiln_library(kiln_ir
  SOURCES builder.cpp builder_control.cpp constant_table.cpp divergence.cpp evaluate.cpp float_mode.cpp function.cpp
          induction.cpp liveness.cpp opcode.cpp rebuilder.cpp interpreter.cpp lane_state.cpp parser.cpp printer.cpp
          scanner.cpp trip_count.cpp validator.cpp value_table.cpp)

kiln_test(ir_test
  SOURCES tests/builder_test.cpp tests/interpreter_test.cpp tests/text_test.cpp tests/trip_count_test.cpp
          tests/traits_test.cpp tests/validator_test.cpp
  LINK kiln_ir)
kiln_fuzzer(ir_fuzzer SOURCES tests/ir_fuzzer.cpp LINK kiln_ir)
