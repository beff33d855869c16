# These need no RocksDB, and so can run under the thread sanitizer.
warmstone_add_layer(warmstone_caches LIBRARIES warmstone_cache
  FOLDERS sst metrics advisor blocks blocks/warming refill rows/cache conflicts tier)

warmstone_add_layer(warmstone_db
  LIBRARIES warmstone_caches warmstone::rocksdb
  FOLDERS rocks rocks/adapter rocks/host rocks/workarounds rows
          victim attach store/metadata store/placement store/integrity store/backup store/core
          store/upkeep store/repair store/api)
if(NOT warmstone_rocksdb_type STREQUAL "SHARED_LIBRARY"
   AND (WARMSTONE_ROCKSDB_TARGET OR NOT WARMSTONE_ROCKSDB_LIBRARY MATCHES "\\.so[.0-9]*$"))
  set_source_files_properties(store/core/open_stores.cc PROPERTIES
    COMPILE_DEFINITIONS WARMSTONE_ROCKSDB_MAY_BE_STATIC)
endif()
