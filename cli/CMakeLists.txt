# What the programs share: flags, text files, the terminal and the report writer.
warmstone_add_layer(warmstone_cli
  LIBRARIES warmstone_caches warmstone::rocksdb warmstone::zstd
  FOLDERS . report)
target_link_libraries(warmstone_cli PRIVATE cxxopts::cxxopts fmt::fmt nlohmann_json::nlohmann_json)
# <regex> is slow to compile.
set_source_files_properties(flags.cc PROPERTIES COMPILE_DEFINITIONS CXXOPTS_NO_REGEX)
set_source_files_properties(console.cc PROPERTIES
  COMPILE_DEFINITIONS WARMSTONE_VERSION="${PROJECT_VERSION}")
