add_library(warmstone_stress_model STATIC
  model.cc
  records.cc
)
target_link_libraries(warmstone_stress_model PUBLIC warmstone_util)

add_executable(warmstone_stress
  disk_damage.cc
  flash_watch.cc
  forks.cc
  ledger.cc
  main.cc
  operations.cc
  operator.cc
  reader.cc
  run.cc
  run_plan.cc
  shared.cc
  supervisor.cc
  tally.cc
)
target_link_libraries(warmstone_stress PRIVATE
  warmstone_stress_model warmstone_cli warmstone_test_disks fmt::fmt)
# Unlike the other tests, these run for longer than they compile.
target_compile_options(warmstone_stress_model PRIVATE -O1)
target_compile_options(warmstone_stress PRIVATE -O1)

warmstone_add_test(NAME stress_model_test
  LIBRARIES warmstone_stress_model
  SOURCES model_test.cc
)
add_test(NAME stress_test COMMAND warmstone_stress --jobs=2 --kills=40 --power_losses=80)
set_tests_properties(stress_test PROPERTIES TIMEOUT 600 LABELS stress)
