# Examples link Warmstone::warmstone, and so reach only the public API. One that uses RocksDB itself
# links warmstone::rocksdb as well.
add_subdirectory(existing_rocksdb)
add_subdirectory(followers)
add_subdirectory(quickstart)
