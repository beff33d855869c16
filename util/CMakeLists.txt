warmstone_add_layer(warmstone_util
  LIBRARIES warmstone::xxhash Threads::Threads
  SOURCES
    background_task.cc
    gate.cc
    path.cc
    random.cc
    status.cc
    text.cc
    units.cc
)
