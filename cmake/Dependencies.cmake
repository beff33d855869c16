# Finds the system's packages. Nothing is ever downloaded.

# By their Debian names. They are reported together, at the end.
set(warmstone_missing_packages "")

# Defines the imported target `target` if HEADER, and LIBRARY when given, can be found. These
# libraries' own CMake packages are absent or incomplete on some distributions.
function(warmstone_find target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIONAL" "NAME;HEADER;LIBRARY;PACKAGE" "")
  set(include_dir WARMSTONE_${arg_NAME}_INCLUDE_DIR)
  set(library WARMSTONE_${arg_NAME}_LIBRARY)
  find_path(${include_dir} ${arg_HEADER})
  if(arg_LIBRARY)
    find_library(${library} ${arg_LIBRARY})
  endif()
  if(NOT ${include_dir} OR (arg_LIBRARY AND NOT ${library}))
    if(arg_OPTIONAL)
      message(STATUS "Warmstone: building without ${arg_PACKAGE}, which was not found")
    else()
      set(warmstone_missing_packages ${warmstone_missing_packages} ${arg_PACKAGE} PARENT_SCOPE)
    endif()
    return()
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${${include_dir}}")
  if(arg_LIBRARY)
    target_link_libraries(${target} INTERFACE "${${library}}")
  endif()
endfunction()

macro(warmstone_find_package name debian_name)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND warmstone_missing_packages ${debian_name})
  endif()
endmacro()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# A process must hold one RocksDB, so a parent project's target comes before the system's library.
foreach(candidate IN ITEMS RocksDB::rocksdb-shared rocksdb-shared RocksDB::rocksdb rocksdb)
  if(NOT WARMSTONE_ROCKSDB_TARGET AND TARGET ${candidate})
    set(WARMSTONE_ROCKSDB_TARGET ${candidate})
  endif()
endforeach()
if(WARMSTONE_ROCKSDB_TARGET)
  message(STATUS "Warmstone: using the RocksDB target ${WARMSTONE_ROCKSDB_TARGET}")
  add_library(warmstone::rocksdb INTERFACE IMPORTED)
  target_link_libraries(warmstone::rocksdb INTERFACE ${WARMSTONE_ROCKSDB_TARGET})
  get_target_property(warmstone_rocksdb_type ${WARMSTONE_ROCKSDB_TARGET} TYPE)
  # Built from source, an older RocksDB does not pass its headers on to those who link it.
  get_target_property(rocksdb_source_dir ${WARMSTONE_ROCKSDB_TARGET} SOURCE_DIR)
  if(EXISTS "${rocksdb_source_dir}/include/rocksdb/db.h")
    target_include_directories(warmstone::rocksdb INTERFACE "${rocksdb_source_dir}/include")
  endif()
else()
  warmstone_find(warmstone::rocksdb
    NAME ROCKSDB HEADER rocksdb/db.h LIBRARY rocksdb PACKAGE librocksdb-dev)
endif()
if(TARGET warmstone::rocksdb AND NOT WARMSTONE_ROCKSDB_TARGET)
  file(READ "${WARMSTONE_ROCKSDB_INCLUDE_DIR}/rocksdb/version.h" version_header)
  string(REGEX MATCH "ROCKSDB_MAJOR ([0-9]+).*define ROCKSDB_MINOR ([0-9]+)" _ "${version_header}")
  set(rocksdb_version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
  if(rocksdb_version VERSION_LESS 7.8)
    message(FATAL_ERROR "Warmstone needs RocksDB 7.8 or later, and found ${rocksdb_version} in "
                        "${WARMSTONE_ROCKSDB_INCLUDE_DIR}.")
  endif()
  message(STATUS "Warmstone: using RocksDB ${rocksdb_version}, ${WARMSTONE_ROCKSDB_LIBRARY}")
endif()

warmstone_find(warmstone::zstd NAME ZSTD HEADER zstd.h LIBRARY zstd PACKAGE libzstd-dev)
warmstone_find(warmstone::crypto
  NAME CRYPTO HEADER openssl/core_names.h LIBRARY crypto PACKAGE libssl-dev)  # OpenSSL 3.

# Inlined, because most of what is hashed is a short key. XXH3's values are fixed since 0.8.0.
warmstone_find(warmstone::xxhash NAME XXHASH HEADER xxhash.h PACKAGE libxxhash-dev)
if(TARGET warmstone::xxhash)
  target_compile_definitions(warmstone::xxhash INTERFACE XXH_INLINE_ALL)
endif()

if(WARMSTONE_WITH_LIBURING)
  warmstone_find(warmstone::liburing OPTIONAL
    NAME LIBURING HEADER liburing.h LIBRARY uring PACKAGE liburing-dev)
endif()
if(TARGET warmstone::liburing)
  target_compile_definitions(warmstone::liburing INTERFACE WARMSTONE_HAVE_LIBURING)
endif()

if(WARMSTONE_BUILD_PROGRAMS OR WARMSTONE_BUILD_TESTS)
  warmstone_find_package(cxxopts libcxxopts-dev)
  warmstone_find_package(fmt libfmt-dev)
  warmstone_find_package(nlohmann_json nlohmann-json3-dev)
endif()
if(WARMSTONE_BUILD_TESTS)
  warmstone_find_package(Catch2 catch2)
endif()

if(warmstone_missing_packages)
  list(JOIN warmstone_missing_packages " " names)
  # CMake does not wrap a line that starts with a space.
  message(FATAL_ERROR " Warmstone needs more packages: apt-get install ${names}\n"
                      " Without apt, install their equals, or name their prefix in CMAKE_PREFIX_PATH.")
endif()
