# The library behind `warmstone run`. It is loaded into programs that have their own C++ runtime,
# OpenSSL and zstd, in any version, and so it carries hidden copies and needs only the C library.

# One from another place might not match the headers.
function(warmstone_find_archive variable name shared_library)
  cmake_path(GET shared_library PARENT_PATH folder)
  find_library(${variable} ${name} PATHS "${folder}" NO_DEFAULT_PATH)
endfunction()

warmstone_find_archive(WARMSTONE_CRYPTO_ARCHIVE libcrypto.a "${WARMSTONE_CRYPTO_LIBRARY}")
warmstone_find_archive(WARMSTONE_ZSTD_ARCHIVE libzstd.a "${WARMSTONE_ZSTD_LIBRARY}")
if(NOT WARMSTONE_CRYPTO_ARCHIVE OR NOT WARMSTONE_ZSTD_ARCHIVE)
  message(WARNING "Warmstone: building without the library behind `warmstone run`, which needs "
                  "libcrypto.a and libzstd.a.")
  return()
endif()

# The device layer is compiled again, since it is more wary here and may have to do without liburing.
file(GLOB sources CONFIGURE_DEPENDS *.cc "${PROJECT_SOURCE_DIR}/device/*.cc")
add_library(warmstone_preload MODULE ${sources})
target_include_directories(warmstone_preload BEFORE
  PRIVATE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
target_include_directories(warmstone_preload SYSTEM PRIVATE "${WARMSTONE_ZSTD_INCLUDE_DIR}")
set_target_properties(warmstone_preload PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
warmstone_find_archive(WARMSTONE_URING_ARCHIVE liburing.a "${WARMSTONE_LIBURING_LIBRARY}")
if(TARGET warmstone::liburing AND WARMSTONE_URING_ARCHIVE)
  target_compile_definitions(warmstone_preload
    PRIVATE WARMSTONE_HAVE_LIBURING WARMSTONE_IS_PRELOADED)
  target_link_libraries(warmstone_preload PRIVATE "${WARMSTONE_URING_ARCHIVE}")
endif()
# It defines what the others call.
set_source_files_properties(interposed_calls.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# By their files, since their targets would bring the shared libraries.
foreach(layer IN ITEMS warmstone_caches warmstone_cache warmstone_util)
  add_dependencies(warmstone_preload ${layer})
  target_link_libraries(warmstone_preload PRIVATE $<TARGET_FILE:${layer}>)
endforeach()
target_link_libraries(warmstone_preload PRIVATE
  "${WARMSTONE_CRYPTO_ARCHIVE}" "${WARMSTONE_ZSTD_ARCHIVE}" warmstone::xxhash Threads::Threads
  ${CMAKE_DL_LIBS})
target_link_options(warmstone_preload PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--no-undefined,--gc-sections,-z,now,-z,nodelete)
