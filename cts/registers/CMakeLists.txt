# scripts/compare-registers runs the comparison itself, which needs Mesa.
if(KILN_TESTS)
  find_package(Python3 3.11 REQUIRED)
  add_test(NAME registers_strictness_test COMMAND Python3::Interpreter -B -m unittest tests/strictness_test.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
