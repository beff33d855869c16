# Benchmarks of single parts. They are not installed.
find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(warmstone_micro engine_benchmarks.cc row_benchmarks.cc)
  target_link_libraries(warmstone_micro PRIVATE warmstone_benchmark benchmark::benchmark_main)
else()
  message(STATUS "Warmstone: building without warmstone_micro, for lack of Google Benchmark")
endif()
