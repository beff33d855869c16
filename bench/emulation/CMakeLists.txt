# The library's tests use it too.
warmstone_add_layer(warmstone_emulation LIBRARIES warmstone_db warmstone_device_emulation FOLDERS .)
