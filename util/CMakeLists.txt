warmstone_add_layer(warmstone_util
  LIBRARIES warmstone::xxhash Threads::Threads
  SOURCES
    background_task.cc
    gate.cc
    grace_periods.cc
    path.cc
    random.cc
    statistics.cc
    status.cc
    text.cc
    units.cc
)
