add_executable(warmstone_tool
  advise_command.cc
  command.cc
  flash_commands.cc
  json_output.cc
  main.cc
  progress.cc
  service_options.cc
  statistics_commands.cc
  stats/listing.cc
  stats/observation.cc
  stats/wait_report.cc
  store_command.cc
)
target_link_libraries(warmstone_tool
  PRIVATE warmstone_cli warmstone_db fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(warmstone_tool PROPERTIES OUTPUT_NAME warmstone)
