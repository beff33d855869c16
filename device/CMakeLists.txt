warmstone_add_layer(warmstone_device
  LIBRARIES warmstone_util $<TARGET_NAME_IF_EXISTS:warmstone::liburing>
  SOURCES
    device_profile.cc
    emulated_device.cc
    file_device.cc
    file_size_limit.cc
    locked_file.cc
    read_ring.cc
    timer.cc
    timing_model.cc
    watchdog_device.cc
)
