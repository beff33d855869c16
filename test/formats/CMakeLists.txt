add_executable(make_sample make_sample.cc)
target_link_libraries(make_sample PRIVATE warmstone_db)

set(archives "${CMAKE_CURRENT_SOURCE_DIR}/archives")
warmstone_add_test(NAME formats_test
  LIBRARIES warmstone_db
  PROGRAMS make_sample
  SOURCES formats_test.cc
)
target_compile_definitions(formats_test PRIVATE
  ARCHIVES_PATH="${archives}" CMAKE_PATH="${CMAKE_COMMAND}")

# Writes this version's archive. Build it with the oldest RocksDB, and never once the version has
# been released. It keeps the path at which it was made.
set(sample /tmp/warmstone-sample)
add_custom_target(format_archive
  COMMAND "${CMAKE_COMMAND}" -E rm -rf ${sample}
  COMMAND make_sample ${sample}
  COMMAND "${CMAKE_COMMAND}" -E chdir ${sample}
          "${CMAKE_COMMAND}" -E tar cJf "${archives}/${PROJECT_VERSION}.tar.xz" db flash placed kinds
  COMMAND "${CMAKE_COMMAND}" -E rm -rf ${sample}
  VERBATIM)
