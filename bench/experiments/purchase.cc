#include "bench/experiments/experiment.h"

namespace warmstone {

Experiment PurchaseExperiment() {
  const Part part = {
      .title = "Five ways to spend the money, beside twelve disks",
      .sides = {{"hdd", "--compare=hdd:12,stripe=64K"},
                {"hdd:24", "--compare=hdd:24,stripe=64K"},
                {"hdd:48", "--compare=hdd:48,stripe=64K"},
                {"hdd+dram", "--compare=hdd:12,stripe=64K --cache_size=12M --warmup_reads=20000",
                 "--cache_size=1M --warmup_reads=300"},
                {"hdd+flash", "--compare=hdd:12,stripe=64K+flash --warmup_reads=20000",
                 "--warmup_reads=300"},
                {"hdd+placed",
                 "--compare=hdd:12,stripe=64K --placed_tables=product,product_name,product_descn,"
                 "product_category,itemprod,account,profile,signon,category"},
                {"ssd", "--compare=ssd:4"}},
      .charts = {{.title = "Response time", .metric = metric::kP99Ms, .log_y = true},
                 {"Price", "price"},
                 {"Power", "watts"}},
  };
  return {
      .name = "purchase",
      .title = "What is the cheapest storage that meets the limit?",
      .study = "Oracle, on the F5100 (2010), table 2.1; Oracle and Fujitsu (2010)",
      .flags =
          "--benchmarks=petstore --rate=1500 --p99_limit_ms=50 --scale=0.22 --petstore_range=0.18 "
          "--cache_size=1800K --flash_size=10M --flash_device=ssd:4 --wal_device=raid_cache "
          "--write_buffer_size=1M --compression_type=none --block_size=8K --bloom_bits=10 "
          "--threads=200 --warmup_reads=2000 --duration=7",
      .quick =
          "--scale=0.02 --cache_size=256K --flash_size=4M --warmup_reads=100 --threads=16 "
          "--rate=500 --duration=0 --reads=5",
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes =
          {"Every set-up gets the same requests at the same rate, and a request's time counts "
           "from when it was due. Choose yours with --rate, --p99_limit_ms and "
           "--petstore_range, which is the share of the shop that is searched. For another "
           "workload or other set-ups, give --benchmarks and --compare. More disks can only be "
           "emulated: with --data_device=real those sides repeat the first.",
           "DRAM, flash and data stand as about 16 to 90 to 500, as in Fujitsu's study. The "
           "larger DRAM, the flash cache and the placed tables are of about one size. The cache's "
           "index counts as DRAM, in the proportion measured here, which overstates that of a "
           "large cache.",
           "The stripes are narrow because the tables are small. With wider ones the searched rows "
           "would lie on a few disks, and more disks would get nothing to do.",
           "The default prices are round figures for today, so put in your own quotes. In the "
           "F5100 study flash cost 17 times as much as disk for a byte, and a thirteenth as "
           "much for a read. Its figures are --price_spindle=708 --price_disk=0 "
           "--price_flash=86 --watts_spindle=25 --watts_flash=4, for disks of 146 GB."},
  };
}

}  // namespace warmstone
