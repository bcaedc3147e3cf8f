# The CMake package of Kiln. docs/build-systems.md describes kiln_add_shaders.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Kiln_FOUND FALSE)
  set(Kiln_NOT_FOUND_MESSAGE "Kiln needs CMake 3.21 or later, but this is ${CMAKE_VERSION}")
  return()
endif()

find_program(Kiln_EXECUTABLE kiln HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT Kiln_EXECUTABLE)
  set(Kiln_FOUND FALSE)
  set(Kiln_NOT_FOUND_MESSAGE "The kiln program was not found: set Kiln_EXECUTABLE")
  return()
endif()

# A function keeps the policies of its definition, and these make DEPFILE work in subdirectories.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# Adds the target `name`, which compiles each of SOURCES to an ELF file as part of the default build.
function(kiln_add_shaders name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "GPU;OUTPUT_DIRECTORY;OUTPUT_VARIABLE"
    "SOURCES;DEFINITIONS;INCLUDE_DIRECTORIES;FORCED_INCLUDES;OPTIONS;DEPENDS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kiln_add_shaders(${name}): unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED ARG_SOURCES)
    message(FATAL_ERROR "kiln_add_shaders(${name}): SOURCES is missing or empty")
  endif()
  if(NOT DEFINED ARG_OUTPUT_DIRECTORY)
    set(ARG_OUTPUT_DIRECTORY "${name}.kiln")
  endif()
  cmake_path(ABSOLUTE_PATH ARG_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

  set(options ${ARG_OPTIONS})
  set(dependencies ${ARG_DEPENDS})
  if(DEFINED ARG_GPU)
    list(APPEND options --target "${ARG_GPU}")
  endif()
  foreach(definition IN LISTS ARG_DEFINITIONS)
    list(APPEND options -D "${definition}")
  endforeach()
  foreach(directory IN LISTS ARG_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory NORMALIZE)
    list(APPEND options -I "${directory}")
  endforeach()
  foreach(include IN LISTS ARG_FORCED_INCLUDES)
    cmake_path(ABSOLUTE_PATH include NORMALIZE)
    list(APPEND options --include "${include}")
    list(APPEND dependencies "${include}")
  endforeach()

  set(outputs "")
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE stem)
    cmake_path(IS_PREFIX CMAKE_CURRENT_BINARY_DIR "${source}" is_in_binary_directory)
    if(stem MATCHES "^\\.\\./" OR (is_in_binary_directory AND NOT CMAKE_CURRENT_BINARY_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR))
      cmake_path(GET source FILENAME stem)
    endif()
    string(REGEX REPLACE "\\.(spv|spvasm|glsl|hlsl)$" "" stem "${stem}")
    cmake_path(APPEND ARG_OUTPUT_DIRECTORY "${stem}.elf" OUTPUT_VARIABLE output)
    if(output IN_LIST outputs)
      message(FATAL_ERROR "kiln_add_shaders(${name}): two sources have the output ${output}")
    endif()
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${Kiln_EXECUTABLE}" compile "${source}" --output-file "${output}" --depfile "${output}.d" ${options}
      DEPENDS "${source}" "${Kiln_EXECUTABLE}" ${dependencies}
      DEPFILE "${output}.d"
      COMMENT "Compiling shader ${stem}"
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()

  add_custom_target(${name} ALL DEPENDS ${outputs})
  if(DEFINED ARG_OUTPUT_VARIABLE)
    set(${ARG_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()

cmake_policy(POP)
