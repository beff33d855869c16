# warmstone_bench.
add_subdirectory(micro)
