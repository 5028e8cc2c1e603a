kiln_library(kiln_sim_format SOURCES format.cpp small_float.cpp)
kiln_test(sim_format_test SOURCES tests/format_test.cpp LINK kiln_sim_format)
