warmstone_add_test(NAME bench_test TSAN
  LIBRARIES warmstone_benchmark nlohmann_json::nlohmann_json warmstone::zstd
  SOURCES
    input_test.cc
    keys_test.cc
    kv_models_test.cc
    report_test.cc
    runner_test.cc
    trace_test.cc
)

warmstone_add_test(NAME bench_program_test
  LIBRARIES warmstone_db nlohmann_json::nlohmann_json warmstone::zstd
  PROGRAMS warmstone_bench
  SOURCES
    db_bench_test.cc
    kv_workloads_test.cc
    program_test.cc
)
target_compile_definitions(bench_program_test
  PRIVATE WARMSTONE_SHARED_TRACES="${PROJECT_SOURCE_DIR}/../shared/traces")

warmstone_add_test(NAME oltp_test
  LIBRARIES warmstone_benchmark nlohmann_json::nlohmann_json
  PROGRAMS warmstone_bench
  SOURCES
    oltp_program_test.cc
    oltp_test.cc
    schema_test.cc
    tpcc_test.cc
)
