warmstone_add_test(NAME transactions_test
  LIBRARIES warmstone_test_disks warmstone_emulation
  SOURCES
    contention_test.cc
    counters_test.cc
    expiry_test.cc
    isolation_test.cc
    snapshot_rows_test.cc
)
warmstone_add_test(NAME arbiter_test TSAN LIBRARIES warmstone_caches SOURCES arbiter_test.cc)
