kiln_library(kiln_sim_texture
  SOURCES addresses.cpp cube.cpp descriptors.cpp filter.cpp fmask.cpp image_operation.cpp texels.cpp texture_unit.cpp
  LINK kiln_registers kiln_sim_format)
kiln_test(sim_texture_test SOURCES tests/texture_test.cpp LINK kiln_sim_texture)
