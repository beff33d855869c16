# Free of Catch2, for the programs that have a main() of their own.
add_library(warmstone_test_helpers STATIC
  fault_device.cc
  run_program.cc
  scratch_directory.cc
  seed.cc
)
target_link_libraries(warmstone_test_helpers PUBLIC warmstone_util)
set_source_files_properties(scratch_directory.cc PROPERTIES
  COMPILE_DEFINITIONS WARMSTONE_SCRATCH_ROOT="${PROJECT_BINARY_DIR}/scratch")

add_library(warmstone_test_support STATIC catch.cc main.cc)
target_link_libraries(warmstone_test_support PUBLIC warmstone_test_helpers Catch2::Catch2)
target_compile_definitions(warmstone_test_support
  PUBLIC WARMSTONE_CATCH_VERSION=${Catch2_VERSION_MAJOR})
warmstone_precompile_headers(warmstone_test_support <random> catch.h)
# This is Catch2's own code, which is slow to compile under the sanitizers.
set_source_files_properties(main.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-sanitize=undefined)

# Data disks that misbehave.
add_library(warmstone_test_disks STATIC
  failing_disk.cc
  volatile_file_system.cc
)
target_link_libraries(warmstone_test_disks PUBLIC warmstone_db warmstone_test_helpers)
