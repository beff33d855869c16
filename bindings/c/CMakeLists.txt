warmstone_add_layer(warmstone_c LIBRARIES warmstone_db FOLDERS .)
# Its files are short, and most of their compile time goes on the same headers.
set_target_properties(warmstone_c PROPERTIES UNITY_BUILD ON DISABLE_PRECOMPILE_HEADERS ON)
