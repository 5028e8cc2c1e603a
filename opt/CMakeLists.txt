kiln_library(kiln_opt
  SOURCES
    invariance.cpp
  LINK kiln_ir)
