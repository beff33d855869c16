add_library(warmstone_checked_store STATIC checked_store.cc)
target_link_libraries(warmstone_checked_store PUBLIC warmstone_stress_model warmstone_test_disks)

warmstone_add_test(NAME faults_test
  LIBRARIES warmstone_checked_store
  SOURCES
    data_disk_test.cc
    flash_failure_test.cc
    staleness_test.cc
)
warmstone_add_test(NAME sweep_test
  LIBRARIES warmstone_checked_store
  SOURCES sweep_test.cc
)

add_library(warmstone_flash_scenario STATIC flash_scenario.cc)
target_link_libraries(warmstone_flash_scenario PUBLIC warmstone_cache warmstone_test_helpers)
warmstone_add_test(NAME flash_sweep_test
  LIBRARIES warmstone_flash_scenario
  SOURCES flash_sweep_test.cc
)

add_library(warmstone_specimen STATIC specimen.cc)
target_link_libraries(warmstone_specimen PUBLIC warmstone_test_disks warmstone_test_support)
warmstone_add_test(NAME damage_test
  LIBRARIES warmstone_specimen
  SOURCES damage_test.cc rocksdb_faults_test.cc
)
warmstone_add_test(NAME damage_sweep_test
  LIBRARIES warmstone_specimen
  SOURCES damage_sweep_test.cc
)

# The longest tests start first.
set_tests_properties(faults_test sweep_test damage_sweep_test PROPERTIES COST 500)
