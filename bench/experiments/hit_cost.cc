#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

// The machine's speed drifts, and a shared device stalls now and then. So the sides take turns in
// rounds so short that most of them see no stall.
constexpr const char* kReadRounds = " --reads=96 --repeats=401 --interleave";
constexpr const char* kQuickRounds = "--repeats=3 --cache_size=0";

// While the device stalls, back-off sends a few reads the slower way round.
constexpr Bounds kNearlyAlways = {.least = 0.98};

Part RowOnFlash() {
  return {.title = "A row on flash",
          .flags = std::string("--cache_size=32K") + kReadRounds,
          .quick = kQuickRounds,
          .sides = {{"bare read",
                     "--compare=flash --benchmarks=fillseq,compact,io --io_size=512 "
                     "--io_file_size=16M"},
                    {"Get", "--compare=flash+flash"},
                    {"multi-get",
                     "--compare=flash+flash --benchmarks=fillseq,compact,multireadrandom "
                     "--batch_size=32"}},
          .charts = {Bars("Rows or sectors read", metric::kOpsPerSecond)},
          .findings = {
              {"A Get takes at most 1.15 times as long as a bare direct read",
               Of(metric::kMeanMs, "Get").Over("bare read"), AtMost(1.15)},
              {"A multi-get of 32 finds at least 1.7 times the keys a second",
               Rate("multi-get").Over("Get"), AtLeast(1.7)},
              {"The Gets hit rows on flash", Of(metric::kFlashRowHitsPerOp, "Get"), kNearlyAlways},
              {"So do the multi-gets", Of(metric::kFlashRowHitsPerOp, "multi-get"), kNearlyAlways},
              {"Each reads its page from the device, and not from a buffer",
               Of(metric::kFlashBytesReadPerOp, "Get"), AtLeast(116)}}};
}

}  // namespace

Experiment HitCost() {
  const Part block_on_flash = {
      .title = "A block on flash",
      .flags = std::string("--cache_size=64K --warmup_reads=40000 --num=100000 --flash_size=32M") +
               kReadRounds,
      .quick = kQuickRounds,
      .sides = {{"RocksDB", "--compare=flash+rocksdb --warmup_reads=1000"},
                {"Warmstone", "--compare=flash+flash --flash_mode=blocks"}},
      .charts = {Bars("Time of a Get", metric::kMeanMs)},
      .findings = {
          {"A Get takes at most 1.15 times as long as RocksDB's from that device",
           Of(metric::kMeanMs, "Warmstone").Over("RocksDB"), AtMost(1.15)},
          {"The Gets hit blocks on flash", Of(metric::kFlashBlockHitsPerOp, "Warmstone"),
           kNearlyAlways},
          {"RocksDB's read the device", Of(metric::kDiskReadsPerOp, "RocksDB"), kNearlyAlways}}};
  const Part row_in_dram = {
      .title = "A hit in DRAM",
      .flags =
          "--cache_size=64M --sweep=threads=1,2 --duration=0.03 --warmup_reads=600000 --repeats=41 "
          "--interleave",
      .quick = "--repeats=3 --duration=0.01",
      .sides = {{"RocksDB", "--compare=flash+rocksdb --warmup_reads=50000"},
                {"Warmstone", "--compare=flash+flash"}},
      .charts = {Lines("Gets that hit DRAM", metric::kOpsPerSecond, "threads")},
      .findings = {{"Gets are at least 3 times as many as from RocksDB's block cache",
                    Rate("Warmstone", "threads=1").Over("RocksDB"), AtLeast(3)},
                   {"Two threads make at least 1.7 times as many as one",
                    Rate("Warmstone", "threads=2") / Rate("Warmstone", "threads=1"), AtLeast(1.7)},
                   {"The Gets hit rows in DRAM",
                    Of(metric::kDramRowHitsPerOp, "Warmstone", "threads=1"), kNearlyAlways},
                   {"RocksDB's read no file", Of(metric::kDiskReadsPerOp, "RocksDB", "threads=1"),
                    AtMost(0.001)}}};
  // The reads in between put rows in DRAM and on flash, which the second writes have to remove.
  const Part writes = {
      .title = "Writes",
      .flags =
          "--benchmarks=fillrandom,readrandom,overwrite --fast_load=false --num=400000 "
          "--reads=10000 --warmup_reads=0 --repeats=7",
      .quick = "--reads=100 --warmup_reads=0 --repeats=1",
      .sides = {{"RocksDB", "--compare=flash+rocksdb"}, {"Warmstone", "--compare=flash+flash"}},
      .charts = {Bars("Puts into a new database", metric::kOpsPerSecond, "fillrandom"),
                 Bars("Puts over cached rows", metric::kOpsPerSecond, "overwrite")},
      .findings = {{"fillrandom keeps at least 0.95 of RocksDB's throughput",
                    Rate("Warmstone").InStep("fillrandom").Over("RocksDB"), AtLeast(0.95)},
                   {"So does overwrite", Rate("Warmstone").InStep("overwrite").Over("RocksDB"),
                    AtLeast(0.95)},
                   {"The Gets in between, which miss flash and fill it, keep 0.9",
                    Rate("Warmstone").InStep("readrandom").Over("RocksDB"), AtLeast(0.9)}}};
  const Part opening = {.title = "Opening the flash cache after kill -9",
                        .flags = "--benchmarks=recover_flash --recover_entries=10000000",
                        .quick = "--recover_entries=50000",
                        .sides = {{"Warmstone", "--compare=flash"}},
                        .findings = {{"At least 20 million entries a second come back",
                                      Rate("Warmstone"), AtLeast(20e6)}}};
  return {
      .name = "hit_cost",
      .title = "What a hit costs, over the bare device and over stock RocksDB",
      .flags =
          "--benchmarks=fillseq,compact,readrandom --fast_load --num=40000 --value_size=200 "
          "--compression_type=zstd --bloom_bits=10 --flash_size=16M --flash_admission=all "
          "--warmup_reads=240000 --sample_seconds=0",
      .quick = "--num=2000 --warmup_reads=12000",
      .also_scaled = {"recover_entries", "io_file_size"},
      .parts = {RowOnFlash(), block_on_flash, row_in_dram, writes, opening},
      .notes =
          {("No device is emulated unless you name one. The data, the cache and the bare reads all "
            "use the device of --flash_path, or else that of --db. Compare figures only within "
            "one run."),
           ("The bare read is one pread() of one sector. A row may straddle two, and its Get also "
            "looks in DRAM and in the index, checks the entry, and copies the value to the caller "
            "and into DRAM. Flash admits everything here, so that it is soon full."),
           ("Stock RocksDB runs in this same program, with the same table options and files. It "
            "keeps no statistics and does not copy the value that it finds. Each request on every "
            "side includes choosing its key and one reading of the clock, which draws the ratios "
            "of DRAM hits towards 1.")},
  };
}

}  // namespace warmstone::experiments
