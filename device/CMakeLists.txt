warmstone_add_layer(warmstone_device
  LIBRARIES warmstone_util $<TARGET_NAME_IF_EXISTS:warmstone::liburing>
  SOURCES
)
