warmstone_add_test(NAME flash_commands_test SOURCES flash_commands_test.cc recorded_flash_test.cc
  LIBRARIES warmstone_db nlohmann_json::nlohmann_json PROGRAMS warmstone_tool)
warmstone_add_test(NAME service_test SOURCES foreign_stores_test.cc permissions_test.cc
  LIBRARIES warmstone_db PROGRAMS warmstone_tool)
warmstone_add_test(NAME advise_test SOURCES advise_test.cc
  LIBRARIES warmstone_db nlohmann_json::nlohmann_json PROGRAMS warmstone_tool)
warmstone_add_test(NAME statistics_commands_test SOURCES statistics_commands_test.cc
  LIBRARIES warmstone_db nlohmann_json::nlohmann_json PROGRAMS warmstone_tool)
warmstone_add_test(NAME store_commands_test
  SOURCES dump_load_test.cc store_commands_test.cc table_kinds_test.cc
  LIBRARIES warmstone_db warmstone::zstd nlohmann_json::nlohmann_json PROGRAMS warmstone_tool)
warmstone_add_test(NAME damage_commands_test SOURCES damage_commands_test.cc
  LIBRARIES warmstone_specimen nlohmann_json::nlohmann_json PROGRAMS warmstone_tool)
