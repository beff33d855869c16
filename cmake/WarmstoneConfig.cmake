# Defines Warmstone::warmstone. A program that includes <warmstone/rocksdb.h> links RocksDB itself.
include("${CMAKE_CURRENT_LIST_DIR}/WarmstoneTargets.cmake")
