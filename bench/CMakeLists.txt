# All but main(), so that the tests can reach it.
warmstone_add_layer(warmstone_benchmark
  LIBRARIES warmstone_cli warmstone_emulation
  FOLDERS . dss dss/operators dss/queries engines experiments flags io kv oltp plan report
          report/charts run schema trace ycsb)
target_link_libraries(warmstone_benchmark PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

# With a precompiled <string>, GCC 12 raises false alarms on the reports' joined strings.
set_target_properties(warmstone_benchmark PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
# Without that, a file at a time takes half as long again.
set_target_properties(warmstone_benchmark PROPERTIES UNITY_BUILD ON)

add_executable(warmstone_bench main.cc)
target_link_libraries(warmstone_bench PRIVATE warmstone_benchmark)

add_subdirectory(micro)
add_subdirectory(scale)
