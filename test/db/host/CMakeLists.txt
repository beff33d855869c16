# What a store does to the process that hosts it. Each scenario needs a process of its own.
add_executable(host_program
  allocation_faults.cc
  exit_scenarios.cc
  fork_scenarios.cc
  host_program.cc
  shortage_scenarios.cc
)
target_include_directories(host_program BEFORE PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(host_program PRIVATE Warmstone::warmstone warmstone::rocksdb Threads::Threads
                                           ${CMAKE_DL_LIBS})

warmstone_add_test(NAME host_test
  LIBRARIES warmstone_db
  PROGRAMS host_program
  SOURCES host_test.cc
)
