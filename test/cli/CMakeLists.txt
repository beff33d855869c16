warmstone_add_test(NAME cli_test
  LIBRARIES warmstone_cli
  SOURCES
    csv_test.cc
    flags_test.cc
    text_file_test.cc
)
