warmstone_add_test(NAME advisor_test TSAN
  LIBRARIES warmstone_caches
  SOURCES advisor_test.cc
)
warmstone_add_test(NAME advice_test
  LIBRARIES warmstone_db
  SOURCES advice_test.cc
)
