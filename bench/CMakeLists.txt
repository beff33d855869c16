# warmstone_bench.
