# A project that embeds Warmstone, in the way that WAY names, on the RocksDB that ROCKSDB names.
cmake_minimum_required(VERSION 3.25)
project(Parent LANGUAGES CXX)

# Embedding must not need these.
foreach(package IN ITEMS Catch2 cxxopts fmt nlohmann_json)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

if(ROCKSDB STREQUAL "shared")
  add_library(RocksDB::rocksdb-shared SHARED IMPORTED)
  set_target_properties(RocksDB::rocksdb-shared PROPERTIES
    IMPORTED_LOCATION "${ROCKSDB_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${ROCKSDB_INCLUDE_DIR}")
elseif(ROCKSDB STREQUAL "static")
  # Stands in for RocksDB built from source, which takes too long: a static target of its name.
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(rocksdb STATIC "${PROJECT_BINARY_DIR}/empty.cc")
  target_include_directories(rocksdb SYSTEM INTERFACE "${ROCKSDB_INCLUDE_DIR}")
  target_link_libraries(rocksdb INTERFACE "${ROCKSDB_LIBRARY}")
endif()

if(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(warmstone SOURCE_DIR "${SOURCE_DIR}")
  FetchContent_MakeAvailable(warmstone)
else()
  # Where FetchContent builds, so that the library is compiled only once for both.
  add_subdirectory("${SOURCE_DIR}" _deps/warmstone-build)
endif()

foreach(target IN ITEMS warmstone_bench warmstone_tool warmstone_test_support quickstart)
  if(TARGET ${target})
    message(FATAL_ERROR "Embedding Warmstone added the target ${target}")
  endif()
endforeach()
if(CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD)
  message(FATAL_ERROR "Embedding Warmstone changed this project's settings")
endif()
if(ROCKSDB AND WARMSTONE_ROCKSDB_LIBRARY)
  message(FATAL_ERROR "Warmstone looked for a RocksDB of its own")
endif()

add_executable(app "${SOURCE_DIR}/examples/quickstart/quickstart.cc")
target_link_libraries(app PRIVATE Warmstone::warmstone)
