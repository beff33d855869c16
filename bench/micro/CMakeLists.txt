# Benchmarks of single parts. They are not installed.
add_executable(device_bench device_bench.cc)
target_link_libraries(device_bench PRIVATE warmstone_device fmt::fmt)
