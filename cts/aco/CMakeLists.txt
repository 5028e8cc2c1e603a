# The driver with ACO in place of Kiln, for `kiln-cts --compiler aco`. It finds RADV when it runs, and is never installed.
kiln_driver(kiln_aco_icd SOURCES aco_compiler.cpp radv.cpp radv_output.cpp LINK ${CMAKE_DL_LIBS})
