kiln_library(kiln_sim_format SOURCES bc6.cpp bc7.cpp block_partition.cpp blocks.cpp format.cpp small_float.cpp)
kiln_test(sim_format_test SOURCES tests/blocks_test.cpp tests/format_test.cpp LINK kiln_sim_format)
