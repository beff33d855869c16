warmstone_add_layer(warmstone_util LIBRARIES warmstone::xxhash Threads::Threads FOLDERS .)
