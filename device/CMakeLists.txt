warmstone_add_layer(warmstone_device
  LIBRARIES warmstone_util $<TARGET_NAME_IF_EXISTS:warmstone::liburing>
  FOLDERS .)

# For the benchmark and the tests. It is no part of the public library.
warmstone_add_layer(warmstone_device_emulation LIBRARIES warmstone_device FOLDERS emulation)
set_target_properties(warmstone_device_emulation PROPERTIES EXCLUDE_FROM_ALL ON)
