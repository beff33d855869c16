# Finds the system's packages. Nothing is ever downloaded.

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
      return()
    endif()
    message(FATAL_ERROR "Warmstone needs <${arg_HEADER}> and its library. Install ${arg_PACKAGE} "
                        "(Debian, Ubuntu), or name its prefix in CMAKE_PREFIX_PATH.")
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${${include_dir}}")
  if(arg_LIBRARY)
    target_link_libraries(${target} INTERFACE "${${library}}")
  endif()
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

warmstone_find(warmstone::rocksdb
  NAME ROCKSDB HEADER rocksdb/db.h LIBRARY rocksdb PACKAGE librocksdb-dev)
warmstone_find(warmstone::zstd NAME ZSTD HEADER zstd.h LIBRARY zstd PACKAGE libzstd-dev)

# Inlined, because most of what is hashed is a short key. XXH3's values are fixed since 0.8.0.
warmstone_find(warmstone::xxhash NAME XXHASH HEADER xxhash.h PACKAGE libxxhash-dev)
target_compile_definitions(warmstone::xxhash INTERFACE XXH_INLINE_ALL)

if(WARMSTONE_WITH_LIBURING)
  warmstone_find(warmstone::liburing OPTIONAL
    NAME LIBURING HEADER liburing.h LIBRARY uring PACKAGE liburing-dev)
endif()
if(TARGET warmstone::liburing)
  target_compile_definitions(warmstone::liburing INTERFACE WARMSTONE_HAVE_LIBURING)
endif()

if(WARMSTONE_BUILD_PROGRAMS OR WARMSTONE_BUILD_TESTS)
  find_package(cxxopts REQUIRED)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()
if(WARMSTONE_BUILD_TESTS)
  find_package(Catch2 REQUIRED)
endif()
