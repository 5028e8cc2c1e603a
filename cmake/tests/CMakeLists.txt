# A sanitized library loads only into sanitized programs, which those of these tests are not.
if(NOT KILN_TESTS OR KILN_SANITIZE)
  return()
endif()
find_package(Python3 3.11 REQUIRED)
foreach(test package_test guides_test layers_test)
  add_test(NAME ${test} COMMAND Python3::Interpreter -B -m unittest ${test}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${test} PROPERTIES ENVIRONMENT
                       "KILN_BUILD=${PROJECT_BINARY_DIR};KILN_FOREIGN_LIBRARIES=${KILN_FOREIGN_LIBRARIES}")
endforeach()
