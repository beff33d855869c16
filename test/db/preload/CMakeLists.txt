add_executable(preload_host host.cc)
target_link_libraries(preload_host PRIVATE Threads::Threads)
warmstone_add_test(NAME preload_test
  LIBRARIES warmstone::rocksdb
  PROGRAMS preload_host table_reads warmstone_preload warmstone_tool
  SOURCES preload_test.cc
)
# Its programs are not built for the sanitizers, where the other tests of db/ run.
set_tests_properties(preload_test PROPERTIES LABELS preload)
