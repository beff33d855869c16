add_executable(warmstone_tool
  command.cc
  flash_commands.cc
  main.cc
)
target_link_libraries(warmstone_tool PRIVATE warmstone_cli fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(warmstone_tool PROPERTIES OUTPUT_NAME warmstone)
