# Each page of web/ becomes one C++ string, with its styles and scripts inside.
function(read_web_file name variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${name})
  file(READ web/${name} text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

function(inline_files pattern tag)
  while(page MATCHES "${pattern}")
    read_web_file(${CMAKE_MATCH_1} text)
    string(REPLACE "${CMAKE_MATCH_0}" "<${tag}>\n${text}</${tag}>" page "${page}")
  endwhile()
  set(page "${page}" PARENT_SCOPE)
endfunction()

foreach(name overview pipeline)
  read_web_file(${name}.html page)
  inline_files("<link rel=\"stylesheet\" href=\"([a-z_.]+)\">" style)
  inline_files("<script src=\"([a-z_.]+)\"></script>" script)
  set(${name}_page "${page}")
endforeach()
configure_file(templates.cpp.in templates.cpp @ONLY)

kiln_library(kiln_analyze
  SOURCES costs.cpp pages.cpp summary.cpp ${CMAKE_CURRENT_BINARY_DIR}/templates.cpp
  LINK kiln_core kiln_frontend)
target_link_libraries(kiln_analyze PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(costs.cpp pages.cpp summary.cpp PROPERTIES COMPILE_OPTIONS -O1)
