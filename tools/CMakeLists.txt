add_executable(warmstone_tool
  advise_command.cc
  backup_commands.cc
  command.cc
  dump_commands.cc
  flash_commands.cc
  key_commands.cc
  load_command.cc
  main.cc
  output_stream.cc
  progress.cc
  repair_command.cc
  row_flags.cc
  rows/csv_header.cc
  rows/csv_rows.cc
  rows/json_rows.cc
  rows/row_reader.cc
  rows/row_text.cc
  rows/row_writer.cc
  rows/time_text.cc
  run_command.cc
  service_options.cc
  statistics_commands.cc
  stats/listing.cc
  stats/observation.cc
  stats/wait_report.cc
  store_command.cc
  table_commands.cc
  upkeep_commands.cc
  writer_flash.cc
)
target_link_libraries(warmstone_tool
  PRIVATE warmstone_cli warmstone_db fmt::fmt nlohmann_json::nlohmann_json)
if(TARGET warmstone_preload)
  add_dependencies(warmstone_tool warmstone_preload)
endif()
target_compile_definitions(warmstone_tool PRIVATE WARMSTONE_BIN_TO_LIB="${warmstone_bin_to_lib}")
set_target_properties(warmstone_tool PROPERTIES OUTPUT_NAME warmstone UNITY_BUILD ON)
