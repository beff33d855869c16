# Tests of db/.
warmstone_add_test(NAME emulated_file_system_test
  LIBRARIES warmstone_db
  SOURCES emulated_file_system_test.cc
)
