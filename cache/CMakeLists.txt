warmstone_add_layer(warmstone_cache
  LIBRARIES warmstone_device warmstone::zstd
  SOURCES
    flash_settings.cc
    scan_filter.cc
)
