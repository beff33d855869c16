warmstone_add_test(NAME bench_test
  LIBRARIES warmstone_benchmark nlohmann_json::nlohmann_json warmstone::zstd
  SOURCES
    emulated_file_system_test.cc
    input_test.cc
    keys_test.cc
    kv_models_test.cc
    report_test.cc
    plan_test.cc
    purchase_test.cc
    runner_test.cc
    tpch_data_test.cc
    trace_test.cc
)

warmstone_add_test(NAME bench_program_test
  LIBRARIES warmstone_db nlohmann_json::nlohmann_json warmstone::zstd
  PROGRAMS warmstone_bench
  SOURCES
    db_bench_test.cc
    kv_workloads_test.cc
    peers_test.cc
    placement_test.cc
    program_test.cc
    sweep_test.cc
)
target_compile_definitions(bench_program_test
  PRIVATE WARMSTONE_SHARED_TRACES="${PROJECT_SOURCE_DIR}/../shared/traces")

warmstone_add_test(NAME scale_test
  PROGRAMS warmstone_scale
  SOURCES scale_test.cc
)

warmstone_add_test(NAME oltp_test
  LIBRARIES warmstone_benchmark nlohmann_json::nlohmann_json
  PROGRAMS warmstone_bench
  SOURCES
    oltp_program_test.cc
    oltp_test.cc
    schema_test.cc
    tpcc_test.cc
)

warmstone_add_test(NAME dss_queries_test
  LIBRARIES warmstone_benchmark nlohmann_json::nlohmann_json
  PROGRAMS warmstone_bench
  SOURCES
    operators_test.cc
    queries_test.cc
)

warmstone_add_test(NAME experiments_test
  LIBRARIES warmstone_benchmark nlohmann_json::nlohmann_json
  PROGRAMS warmstone_bench
  SOURCES experiments_test.cc
)
# In four shards, which ctest can run side by side.
set_tests_properties(experiments_test PROPERTIES ENVIRONMENT WARMSTONE_SHARD=0/4)
foreach(shard RANGE 1 3)
  add_test(NAME experiments_test_${shard} COMMAND experiments_test)
  set_tests_properties(experiments_test_${shard} PROPERTIES
    TIMEOUT 300 LABELS bench ENVIRONMENT WARMSTONE_SHARD=${shard}/4)
endforeach()

# Other tests' writes could delay the checkpoint that it needs before its kill.
set_tests_properties(scale_test PROPERTIES RUN_SERIAL ON)
