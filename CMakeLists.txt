cmake_minimum_required(VERSION 3.25)
project(Warmstone
  VERSION 0.2.0
  DESCRIPTION "An embedded key-value store for slow disks, with a persistent flash cache"
  LANGUAGES CXX)

# Inside another project, only the library is built.
option(WARMSTONE_BUILD_PROGRAMS "Build warmstone and warmstone_bench" ${PROJECT_IS_TOP_LEVEL})
option(WARMSTONE_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WARMSTONE_BUILD_PYTHON "Build the Python package (needs the programs, and nanobind)" OFF)
option(WARMSTONE_INSTALL "Add the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(WARMSTONE_WITH_LIBURING "Batch flash reads through io_uring if liburing is found" ON)
option(WARMSTONE_PRECOMPILE_HEADERS "Speed up a build from cold, at the cost of ccache and clangd"
       $ENV{WARMSTONE_PRECOMPILE_HEADERS})
option(WARMSTONE_LIBFUZZER "Instrument for libFuzzer, and build test/libfuzzer (needs clang)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual
                    -Wimplicit-fallthrough -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # False alarms on joining strings.
endif()
if(CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  # GCC takes an included source file for a header.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
if(WARMSTONE_LIBFUZZER)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed, within the prefix")
endif()
if(WARMSTONE_INSTALL OR WARMSTONE_BUILD_PROGRAMS)
  include(GNUInstallDirs)
  file(RELATIVE_PATH warmstone_bin_to_lib
       "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
endif()

include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

add_subdirectory(util)
add_subdirectory(device)
add_subdirectory(cache)
add_subdirectory(db)
add_subdirectory(bindings/c)
warmstone_add_public_library(warmstone_util warmstone_device warmstone_cache warmstone_caches
                             warmstone_db warmstone_c)

if(WARMSTONE_BUILD_PROGRAMS OR WARMSTONE_BUILD_TESTS)
  add_subdirectory(cli)
  add_subdirectory(bench/emulation)
endif()
if(WARMSTONE_BUILD_PROGRAMS)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  add_subdirectory(db/preload)
  add_subdirectory(bench)
  add_subdirectory(tools)
  if(WARMSTONE_BUILD_PYTHON)
    add_subdirectory(bindings/python)
  endif()
endif()

if(WARMSTONE_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
  endif()
endif()

if(WARMSTONE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(test)
endif()
