# Examples link Warmstone::warmstone, and so reach only the public API. One that uses RocksDB itself
# links warmstone::rocksdb as well. Those in C and Go are built by test/packaging, against an
# installed tree.
add_subdirectory(event_archive)
add_subdirectory(existing_rocksdb)
add_subdirectory(followers)
add_subdirectory(pet_store)
add_subdirectory(quickstart)
