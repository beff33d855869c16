warmstone_add_layer(warmstone_db
  LIBRARIES warmstone_cache warmstone::rocksdb
  SOURCES
    rocksdb_compat.cc
    rocksdb_status.cc
)
