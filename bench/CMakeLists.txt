# All but main(), so that the tests can reach it.
warmstone_add_layer(warmstone_benchmark
  LIBRARIES warmstone_cli warmstone_db
  SOURCES
    benchmark.cc
    engines/stock_engine.cc
    engines/store_engine.cc
    dss/date.cc
    dss/operators/grouper.cc
    dss/operators/hash_join.cc
    dss/operators/parallel.cc
    dss/operators/sorter.cc
    dss/operators/spill_run.cc
    dss/operators/spill_space.cc
    dss/warehouse.cc
    experiments/all.cc
    experiments/devices.cc
    experiments/hit_cost.cc
    experiments/maintenance.cc
    experiments/oltp_readonly.cc
    experiments/oltp_readwrite.cc
    experiments/peers.cc
    experiments/petstore.cc
    experiments/placement.cc
    experiments/redo.cc
    experiments/ssd_options.cc
    experiments/tpcc.cc
    experiments/warmth.cc
    families.cc
    flags/command_line.cc
    flags/flag_list.cc
    flags/flag_table.cc
    io/io_steps.cc
    io/recovery_steps.cc
    kv/clients.cc
    kv/key_chooser.cc
    kv/mixgraph.cc
    kv/records.cc
    kv/replay.cc
    kv/steps.cc
    oltp/oltp_family.cc
    oltp/oltp_flags.cc
    oltp/orders.cc
    oltp/petstore.cc
    oltp/tpcc.cc
    oltp/tpcc_check.cc
    oltp/tpcc_tables.cc
    oltp/tpcc_transactions.cc
    plan/experiment_parts.cc
    plan/plan.cc
    plan/scratch_runs.cc
    plan/session.cc
    plan/turns.cc
    plan/victim.cc
    report/axis.cc
    report/csv_report.cc
    report/html_report.cc
    report/json_report.cc
    report/plot.cc
    report/reports.cc
    report/results.cc
    report/step_list.cc
    report/svg_chart.cc
    report/tables.cc
    report/text_report.cc
    report/text_tables.cc
    report/watchers.cc
    run/backup_steps.cc
    run/configuration.cc
    run/latency_histogram.cc
    run/runner.cc
    run/scratch_space.cc
    run/step.cc
    run/store_steps.cc
    run/testbed.cc
    run/time_series.cc
    schema/database.cc
    schema/dataset.cc
    schema/dice.cc
    schema/key.cc
    schema/row_locks.cc
    schema/transaction.cc
    trace/oracle_general.cc
    trace/text_trace.cc
    trace/trace.cc
    ycsb/properties.cc
    ycsb/steps.cc
    ycsb/user_table.cc
    ycsb/workload.cc
)
target_link_libraries(warmstone_benchmark PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

# With a precompiled <string>, GCC 12 raises false alarms on the reports' joined strings.
set_target_properties(warmstone_benchmark PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

add_executable(warmstone_bench main.cc)
target_link_libraries(warmstone_bench PRIVATE warmstone_benchmark)

add_subdirectory(micro)
