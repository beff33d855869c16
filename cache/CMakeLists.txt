warmstone_add_layer(warmstone_cache
  LIBRARIES warmstone_device warmstone::zstd warmstone::crypto
  FOLDERS . common format index log policy regions volume)
