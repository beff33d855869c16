add_library(attach_rig STATIC rig.cc)
target_link_libraries(attach_rig PUBLIC warmstone_db warmstone_test_support)

# Nothing refers to the plug-ins, so a linker would leave them in the archive.
add_library(attach_plugins INTERFACE)
target_sources(attach_plugins INTERFACE
  "$<FILTER:$<TARGET_OBJECTS:warmstone_db>,INCLUDE,attach/plugins>")

warmstone_add_test(NAME attach_test
  LIBRARIES attach_plugins attach_rig
  SOURCES
    attached_statistics_test.cc
    compaction_test.cc
    flash_tier_test.cc
    victim_cache_test.cc
)
warmstone_add_test(NAME attach_feature_matrix_test
  LIBRARIES attach_plugins attach_rig
  SOURCES feature_matrix_test.cc
)

add_library(table_reads MODULE "${PROJECT_SOURCE_DIR}/bench/programs/table_reads.cc")
warmstone_add_test(NAME attach_stock_tools_test
  LIBRARIES warmstone::rocksdb
  PROGRAMS existing_rocksdb table_reads warmstone
  SOURCES stock_tools_test.cc
)
