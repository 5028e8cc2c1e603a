# kiln_add_shaders(): shaders as part of a CMake build. docs/build-systems.md describes its arguments.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "Kiln needs CMake 3.21, whose generators all read dependency files")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(kiln_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "HEADERS;EXCLUDE_FROM_ALL" "MANIFEST;OUTPUT_DIRECTORY;BASE_DIRECTORY;STATE"
                        "SOURCES;TARGETS;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kiln_add_shaders(${target}): unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  elseif((ARG_MANIFEST AND ARG_SOURCES) OR NOT (ARG_MANIFEST OR ARG_SOURCES))
    message(FATAL_ERROR "kiln_add_shaders(${target}) takes either a MANIFEST or SOURCES")
  endif()
  if(NOT ARG_OUTPUT_DIRECTORY)
    set(ARG_OUTPUT_DIRECTORY ${target})
  endif()
  cmake_path(ABSOLUTE_PATH ARG_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  set(private_folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.kiln")

  _kiln_options()
  if(ARG_MANIFEST)
    _kiln_bake_manifest()
  else()
    _kiln_compile_sources()
  endif()

  add_library(${target} INTERFACE ${results})
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${ARG_OUTPUT_DIRECTORY}>")
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ${ARG_EXCLUDE_FROM_ALL}
                        KILN_OUTPUT_DIRECTORY "${ARG_OUTPUT_DIRECTORY}" KILN_OUTPUTS "${outputs}")
endfunction()

# The functions below read the variables of kiln_add_shaders().

# Sets `options`: the words that every command gets.
function(_kiln_options)
  set(options ${ARG_OPTIONS})
  foreach(define IN LISTS ARG_DEFINES)
    list(APPEND options "-D${define}")
  endforeach()
  foreach(folder IN LISTS ARG_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND options "-I${folder}")
  endforeach()
  if(ARG_STATE)
    cmake_path(ABSOLUTE_PATH ARG_STATE NORMALIZE)
    list(APPEND options --state "${ARG_STATE}")
  endif()
  if(ARG_HEADERS)
    list(APPEND options -mfmt=header)
  endif()
  set(options "${options}" PARENT_SCOPE)
endfunction()

# One command for all permutations, since a bake shares work between them and redoes only what changed.
function(_kiln_bake_manifest)
  cmake_path(ABSOLUTE_PATH ARG_MANIFEST NORMALIZE)
  list(TRANSFORM ARG_TARGETS PREPEND --target=)
  set(bake bake "${ARG_MANIFEST}" -o "${ARG_OUTPUT_DIRECTORY}" ${ARG_TARGETS} ${options})

  # A kiln that is part of this build does not exist yet, and cannot be asked.
  set(outputs "")
  get_target_property(program Kiln::kiln IMPORTED)
  if(program)
    get_target_property(program Kiln::kiln LOCATION)
    string(GENEX_STRIP "${bake}" words)
    execute_process(COMMAND "${program}" ${words} --list
                    OUTPUT_VARIABLE outputs OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "kiln_add_shaders(${target}): Kiln cannot list the outputs of ${ARG_MANIFEST}")
    endif()
    string(REPLACE "\n" ";" outputs "${outputs}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${ARG_MANIFEST}")
  elseif(ARG_HEADERS)
    # Ninja would compile what includes them one build too late.
    message(FATAL_ERROR "kiln_add_shaders(${target}): HEADERS from a MANIFEST need an installed Kiln")
  endif()

  set(stamp "${private_folder}/baked")
  add_custom_command(OUTPUT "${stamp}" BYPRODUCTS ${outputs}
    COMMAND Kiln::kiln ${bake} -MF "${stamp}.d" -MT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS Kiln::kiln "${ARG_MANIFEST}" DEPFILE "${stamp}.d"
    COMMENT "Baking ${target}" VERBATIM COMMAND_EXPAND_LISTS)
  set(outputs "${outputs}" PARENT_SCOPE)
  set(results "${stamp}" PARENT_SCOPE)
endfunction()

# Sets `names` to the pipelines among the sources, and `stages_<index>` to the files of each.
function(_kiln_group_sources)
  if(NOT ARG_BASE_DIRECTORY)
    set(ARG_BASE_DIRECTORY .)
  endif()
  cmake_path(ABSOLUTE_PATH ARG_BASE_DIRECTORY NORMALIZE)
  set(names "")
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    file(RELATIVE_PATH name "${ARG_BASE_DIRECTORY}" "${source}")
    if(name MATCHES "^\\.\\./")
      message(FATAL_ERROR "kiln_add_shaders(${target}): ${source} is outside BASE_DIRECTORY, ${ARG_BASE_DIRECTORY}")
    endif()
    string(REGEX REPLACE "\\.(glsl|spv|spvasm)$" "" name "${name}")
    string(REGEX REPLACE "\\.(vert|tesc|tese|geom|frag|comp)$" "" name "${name}")
    if(NOT name IN_LIST names)
      list(APPEND names "${name}")
    endif()
    list(FIND names "${name}" index)
    list(APPEND stages_${index} "${source}")
    set(stages_${index} "${stages_${index}}" PARENT_SCOPE)
  endforeach()
  set(names "${names}" PARENT_SCOPE)
endfunction()

# A command for each pipeline and chip, with the outputs that `kiln bake` would give a folder of these files.
function(_kiln_compile_sources)
  _kiln_group_sources()
  if(NOT ARG_TARGETS)
    set(ARG_TARGETS gfx1030)
  endif()
  set(extension .elf)
  if(ARG_HEADERS)
    set(extension .h)
  endif()
  set(outputs "")
  foreach(chip IN LISTS ARG_TARGETS)
    foreach(name IN LISTS names)
      list(FIND names "${name}" index)
      set(output "${ARG_OUTPUT_DIRECTORY}/${chip}/${name}${extension}")
      set(depfile "${private_folder}/${chip}/${name}.d")
      add_custom_command(OUTPUT "${output}"
        COMMAND Kiln::kiln compile ${stages_${index}} -o "${output}" --target ${chip} "--name=${name}" ${options}
                -MF "${depfile}"
        DEPENDS Kiln::kiln ${stages_${index}} DEPFILE "${depfile}"
        COMMENT "Compiling shader ${chip}/${name}" VERBATIM COMMAND_EXPAND_LISTS)
      list(APPEND outputs "${output}")
    endforeach()
  endforeach()
  set(outputs "${outputs}" PARENT_SCOPE)
  set(results "${outputs}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
