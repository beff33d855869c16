warmstone_add_test(NAME bench_test TSAN
  LIBRARIES warmstone_benchmark
  SOURCES
    input_test.cc
    keys_test.cc
    runner_test.cc
)
