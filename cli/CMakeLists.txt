# What the programs share: flags, text files, the terminal and the report writer.
warmstone_add_layer(warmstone_cli
  LIBRARIES warmstone_cache warmstone::rocksdb warmstone::zstd
  SOURCES
    byte_source.cc
    console.cc
    csv.cc
    flags.cc
    flash_flags.cc
    gflags_spelling.cc
    report/formatting.cc
    report/html_page.cc
    report/output_file.cc
    report/report_table.cc
    text_file.cc
)
target_link_libraries(warmstone_cli PRIVATE cxxopts::cxxopts fmt::fmt)
# <regex> is slow to compile, and overflows the stack on a long argument.
set_source_files_properties(flags.cc PROPERTIES COMPILE_DEFINITIONS CXXOPTS_NO_REGEX)
set_source_files_properties(console.cc PROPERTIES
  COMPILE_DEFINITIONS WARMSTONE_VERSION="${PROJECT_VERSION}")
