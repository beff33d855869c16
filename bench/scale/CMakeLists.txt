# The flash cache at sizes that take minutes to reach. It is not installed.
add_executable(warmstone_scale engine_run.cc main.cc skeleton_flash.cc store_run.cc)
target_link_libraries(warmstone_scale PRIVATE warmstone_benchmark fmt::fmt)
