# What flash gives away. Some keys die with their process, so that is tested across processes.
add_executable(victim_program victim_program.cc)
target_link_libraries(victim_program PRIVATE attach_plugins warmstone_db)

warmstone_add_test(NAME secrecy_test
  LIBRARIES warmstone_db
  PROGRAMS victim_program
  SOURCES dictionaries_file_test.cc key_file_test.cc residue_test.cc victims_test.cc
)
