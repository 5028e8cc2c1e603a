kiln_library(kiln_ir
  SOURCES builder.cpp builder_control.cpp divergence.cpp evaluate.cpp liveness.cpp opcode.cpp rebuilder.cpp)
