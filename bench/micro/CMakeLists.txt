# Benchmarks of single parts. They are not installed.
add_executable(flash_scale_bench flash_scale_bench.cc)
target_link_libraries(flash_scale_bench PRIVATE warmstone_cache fmt::fmt)
