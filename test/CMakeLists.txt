# Optimising Catch2's macros takes longer than running them.
add_compile_options(-O0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test")

# A test that takes this long counts as hung. Sanitizers slow it to a third.
set(hang_seconds 300)
if(CMAKE_BUILD_TYPE MATCHES "^[AT]san$")
  set(hang_seconds 900)
endif()

# Builds the Catch2 program NAME, as test/NAME in the build directory, and registers it with ctest.
# Each target in PROGRAMS is built first, and its path is the macro <TARGET>_PATH.
#
# TSAN marks a test for the thread sanitizer: one that has threads, but none in RocksDB, which the
# sanitizer cannot see into.
function(warmstone_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "TSAN" "NAME" "SOURCES;LIBRARIES;PROGRAMS")
  add_executable(${arg_NAME} ${arg_SOURCES})
  target_link_libraries(${arg_NAME} PRIVATE ${arg_LIBRARIES} warmstone_test_support)
  # Most of a test's compile time goes on headers, so its files are one unit in every build.
  set_target_properties(${arg_NAME} PROPERTIES UNITY_BUILD ON)
  if(WARMSTONE_PRECOMPILE_HEADERS)
    target_precompile_headers(${arg_NAME} REUSE_FROM warmstone_test_support)
    # A test with flags of its own reads the headers themselves.
    target_compile_options(${arg_NAME} PRIVATE -Wno-error=invalid-pch)
  endif()
  foreach(program IN LISTS arg_PROGRAMS)
    string(TOUPPER "${program}_PATH" macro)
    target_compile_definitions(${arg_NAME} PRIVATE ${macro}="$<TARGET_FILE:${program}>")
    add_dependencies(${arg_NAME} ${program})
  endforeach()
  add_test(NAME ${arg_NAME} COMMAND ${arg_NAME})
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/test" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REPLACE "/" ";" labels "${folder}")
  if(arg_TSAN)
    list(APPEND labels tsan)
    add_dependencies(tsan_tests ${arg_NAME})
  endif()
  set_tests_properties(${arg_NAME} PROPERTIES TIMEOUT ${hang_seconds} LABELS "${labels}")
endfunction()

add_custom_target(tsan_tests)

add_subdirectory(support)
add_subdirectory(util)
add_subdirectory(device)
add_subdirectory(cache)
add_subdirectory(db)
add_subdirectory(c)
add_subdirectory(faults)
add_subdirectory(formats)
add_subdirectory(fuzz)
add_subdirectory(packaging)
add_subdirectory(stress)
if(WARMSTONE_BUILD_PROGRAMS)
  add_subdirectory(cli)
  add_subdirectory(bench)
  add_subdirectory(tools)
  if(WARMSTONE_BUILD_PYTHON)
    add_subdirectory(python)
  endif()
endif()
