# Builds the library inside another project. The build directory is kept, so a second run is quick.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

function(check_embedding way rocksdb)
  message(STATUS "${way}, with the parent's RocksDB target: ${rocksdb}")
  build_project("${CMAKE_CURRENT_LIST_DIR}/parent" "${WORK_DIR}/build" -U "WARMSTONE_ROCKSDB_*"
    -DWAY=${way} -DROCKSDB=${rocksdb} "-DSOURCE_DIR=${SOURCE_DIR}"
    "-DROCKSDB_INCLUDE_DIR=${ROCKSDB_INCLUDE_DIR}" "-DROCKSDB_LIBRARY=${ROCKSDB_LIBRARY}"
    # No other build covers a system without liburing.
    -DWARMSTONE_WITH_LIBURING=OFF -DCMAKE_UNITY_BUILD=ON)
  check_quickstart("${WORK_DIR}/build/app")
endfunction()

check_embedding(add_subdirectory OFF)
check_embedding(FetchContent OFF)
check_embedding(add_subdirectory shared)
check_embedding(FetchContent static)
