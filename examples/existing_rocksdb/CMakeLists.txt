add_executable(existing_rocksdb existing_rocksdb.cc)
target_link_libraries(existing_rocksdb PRIVATE Warmstone::warmstone warmstone::rocksdb)
