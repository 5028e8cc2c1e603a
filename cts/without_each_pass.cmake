# No optimisation may be needed for right control flow. CTest reads this, and adds a test for each that `kiln` lists.
execute_process(COMMAND ${kiln} passes OUTPUT_VARIABLE passes)
string(REGEX MATCHALL "[a-z0-9-]+ optional" optional_passes "${passes}")
if(NOT optional_passes)
  add_test(cts_control_flow_needs_kiln_to_list_its_passes false)
endif()
foreach(row IN LISTS optional_passes)
  string(REPLACE " optional" "" pass ${row})
  add_test(cts_control_flow_without_${pass} ${kiln_cts} cases/control_flow --fail-skips -j1)
  set_tests_properties(cts_control_flow_without_${pass} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}
                       ENVIRONMENT "KILN_OPTIONS=--check --disable-pass ${pass}")
endforeach()
