cmake_minimum_required(VERSION 3.25)

# Runs a command that must succeed, and sets `output` to what it printed.
function(run)
  execute_process(COMMAND ${ARGN}
                  RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT result EQUAL 0)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "${command}: ${result}\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Ends the script, as a skipped test, if one of the programs is not installed.
macro(skip_without)
  foreach(program IN ITEMS ${ARGN})
    find_program(path_of_${program} ${program})
    if(NOT path_of_${program})
      message(STATUS "Skipped: ${program} is not installed")
      return()
    endif()
  endforeach()
endmacro()

function(install_to prefix)
  unset(ENV{DESTDIR})
  run("${CMAKE_COMMAND}" --install "${BUILD_DIR}" --prefix "${prefix}")
endfunction()

# Compiles against the installed tree in `prefix`. The other arguments are the compiler's.
function(build_with_pkg_config prefix program)
  set(ENV{PKG_CONFIG_PATH} "${prefix}/${LIBDIR}/pkgconfig")
  run(pkg-config --cflags --libs "warmstone >= 0.1.0")
  separate_arguments(flags UNIX_COMMAND "${output}")
  run("${COMPILER}" ${ARGN} ${flags} "-Wl,-rpath,${prefix}/${LIBDIR}" -o "${program}")
endfunction()

function(build_project source binary)
  string(REPLACE ";" ":" prefixes "${PREFIX_PATH};$ENV{CMAKE_PREFIX_PATH}")
  run("${CMAKE_COMMAND}" -E env "CMAKE_PREFIX_PATH=${prefixes}" --unset=CMAKE_BUILD_TYPE
      "${CMAKE_COMMAND}" -S "${source}" -B "${binary}" -G "${GENERATOR}"
      "-DCMAKE_CXX_COMPILER=${COMPILER}" ${ARGN})
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  run("${CMAKE_COMMAND}" --build "${binary}" --parallel ${cores})
endfunction()

# Runs a build of a quick start, in any language, on a new store, and again on the one that it left.
function(check_quickstart program)
  set(expected "The third planet is Earth\nplanet/1 = Mercury\nplanet/2 = Venus\nplanet/3 = Earth\n")
  file(MAKE_DIRECTORY "${WORK_DIR}")
  file(REMOVE_RECURSE "${WORK_DIR}/data" "${WORK_DIR}/flash")
  foreach(round IN ITEMS new reopened)
    run("${program}" "${WORK_DIR}/data" "${WORK_DIR}/flash")
    if(NOT output STREQUAL expected)
      message(FATAL_ERROR "On a ${round} store, ${program} printed:\n${output}")
    endif()
  endforeach()
  file(GLOB flash_files "${WORK_DIR}/flash/*")
  if(NOT flash_files)
    message(FATAL_ERROR "${program} left nothing on flash")
  endif()
  file(REMOVE_RECURSE "${WORK_DIR}/data" "${WORK_DIR}/flash")
endfunction()
