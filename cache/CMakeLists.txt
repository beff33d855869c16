warmstone_add_layer(warmstone_cache
  LIBRARIES warmstone_device warmstone::zstd
  FOLDERS . common format index log policy volume)
