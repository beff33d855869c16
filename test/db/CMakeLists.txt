# Tests of db/.
add_executable(store_child store/child.cc)
target_link_libraries(store_child PRIVATE Warmstone::warmstone)
warmstone_add_test(NAME store_test
  LIBRARIES warmstone_db
  PROGRAMS followers store_child
  SOURCES
    store/api_test.cc
    store/flash_test.cc
    store/follower_test.cc
    store/model_test.cc
    store/multi_get_test.cc
    store/open_test.cc
    store/table_format_test.cc
)
warmstone_add_test(NAME store_disk_fault_test
  LIBRARIES warmstone_test_disks warmstone_emulation
  SOURCES store/disk_fault_test.cc store/readahead_test.cc
)
warmstone_add_test(NAME metadata_test
  LIBRARIES warmstone_db
  PROGRAMS store_child
  SOURCES metadata/destroy_test.cc metadata/paths_test.cc
)
warmstone_add_test(NAME statistics_test
  LIBRARIES warmstone_test_disks
  SOURCES statistics_test.cc
)
warmstone_add_test(NAME placement_test
  LIBRARIES warmstone_test_disks
  SOURCES
    placement/backup_test.cc
    placement/bulk_load_test.cc
    placement/crash_test.cc
    placement/incremental_backup_test.cc
    placement/many_files_test.cc
    placement/placement_test.cc
    placement/rig.cc
    placement/stock_rocksdb_test.cc
)
warmstone_add_test(NAME operations_test
  LIBRARIES warmstone_test_disks
  SOURCES
    operations/changes_test.cc
    operations/check_test.cc
    operations/erase_test.cc
    operations/large_values_test.cc
    operations/memory_test.cc
    operations/range_upkeep_test.cc
    operations/refill_test.cc
    operations/surroundings_test.cc
    operations/warm_test.cc
)
warmstone_add_test(NAME blocks_test
  LIBRARIES warmstone_db
  SOURCES
    blocks/files_test.cc
    blocks/point_reads_test.cc
    blocks/rig.cc
    blocks/scans_test.cc
    blocks/table_index_test.cc
    blocks/warming_test.cc
    blocks/watcher_test.cc
)
warmstone_add_test(NAME row_cache_test TSAN
  LIBRARIES warmstone_caches
  SOURCES rows/hot_record_test.cc rows/row_cache_test.cc rows/row_codec_test.cc
)
warmstone_add_test(NAME row_store_test
  LIBRARIES warmstone_db
  SOURCES rows/loading_test.cc rows/row_store_test.cc
)

add_subdirectory(advisor)
add_subdirectory(attach)
add_subdirectory(host)
if(TARGET warmstone_preload)
  add_subdirectory(preload)
endif()
add_subdirectory(secrecy)
add_subdirectory(transactions)
