#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

// The machine's speed drifts, and a shared device stalls now and then. So the sides take turns in
// rounds so short that most of them see no stall.
constexpr const char* kReadRounds = " --reads=96 --repeats=401 --interleave";
constexpr const char* kQuickRounds = "--repeats=3 --cache_size=0";

Quantity ThroughputOver(const char* side, const char* other, const char* step = "") {
  return {metric::kOpsPerSecond,
          {.config = side, .step = step},
          Selector{.config = other, .step = step}};
}

Quantity TimeOver(const char* side, const char* other) {
  return {metric::kMeanMs, {.config = side}, Selector{.config = other}};
}

// While the device stalls, back-off sends a few reads the slower way round.
Finding NearlyAlways(const char* claim, const char* share, Selector selector) {
  return {.claim = claim, .quantity = {share, std::move(selector)}, .at_least = 0.95};
}

Part RowOnFlash() {
  return {
      .title = "A row on flash",
      .flags = std::string("--cache_size=32K") + kReadRounds,
      .quick = kQuickRounds,
      .sides = {{"bare read",
                 "--compare=flash --benchmarks=fillseq,compact,io --io_size=512 "
                 "--io_file_size=16M"},
                {"Get", "--compare=flash+flash"},
                {"multi-get",
                 "--compare=flash+flash --benchmarks=fillseq,compact,multireadrandom "
                 "--batch_size=32"}},
      .charts = {{"Rows or sectors read", metric::kOpsPerSecond}},
      .findings =
          {{.claim = "A Get takes at most 1.25 times as long as a bare direct read",
            .quantity = TimeOver("Get", "bare read"),
            .at_most = 1.25},
           {.claim = "A multi-get of 32 finds at least 1.7 times the keys a second",
            .quantity = ThroughputOver("multi-get", "Get"),
            .at_least = 1.7},
           NearlyAlways("The Gets hit rows on flash", metric::kFlashRowHitsPerOp,
                        {.config = "Get"}),
           NearlyAlways("So do the multi-gets", metric::kFlashRowHitsPerOp,
                        {.config = "multi-get"}),
           {.claim =
                "Each reads a key and a compressed value from the device, and not from a buffer",
            .quantity = {metric::kFlashBytesReadPerOp, {.config = "Get"}},
            .at_least = 116}},
  };
}

Part BlockOnFlash() {
  return {
      .title = "A block on flash",
      .flags = std::string("--cache_size=64K --warmup_reads=40000 --num=100000 --flash_size=32M") +
               kReadRounds,
      .quick = kQuickRounds,
      .sides = {{"RocksDB", "--compare=flash+rocksdb --warmup_reads=1000"},
                {"Warmstone", "--compare=flash+flash --flash_mode=blocks"}},
      .charts = {{"Time of a Get", metric::kMeanMs}},
      .findings = {{.claim = "A Get takes at most 1.15 times as long as RocksDB's from that device",
                    .quantity = TimeOver("Warmstone", "RocksDB"),
                    .at_most = 1.15},
                   NearlyAlways("The Gets hit blocks on flash", metric::kFlashBlockHitsPerOp,
                                {.config = "Warmstone"}),
                   NearlyAlways("RocksDB's read the device", metric::kDiskReadsPerOp,
                                {.config = "RocksDB"})},
  };
}

Part RowInDram() {
  const Selector one = {.config = "Warmstone", .swept = "threads=1"};
  const Selector two = {.config = "Warmstone", .swept = "threads=2"};
  const Selector stock = {.config = "RocksDB", .swept = "threads=1"};
  return {
      .title = "A hit in DRAM",
      .flags =
          "--cache_size=64M --sweep=threads=1,2 --duration=0.03 --warmup_reads=600000 --repeats=41 "
          "--interleave",
      .quick = "--repeats=3 --duration=0.01",
      .sides = {{"RocksDB", "--compare=flash+rocksdb --warmup_reads=50000"},
                {"Warmstone", "--compare=flash+flash"}},
      .charts = {{"Gets that hit DRAM", metric::kOpsPerSecond, "threads"}},
      .findings = {{.claim = "Gets are at least 3 times as many as from RocksDB's block cache",
                    .quantity = {metric::kOpsPerSecond, one, stock},
                    .at_least = 3},
                   {.claim = "Two threads make at least 1.7 times as many as one",
                    .quantity = {metric::kOpsPerSecond, two, one},
                    .at_least = 1.7},
                   NearlyAlways("The Gets hit rows in DRAM", metric::kDramRowHitsPerOp, one),
                   {.claim = "RocksDB's read no file",
                    .quantity = {metric::kDiskReadsPerOp, stock},
                    .at_most = 0.001}},
  };
}

// The reads in between put rows in DRAM and on flash, which the second writes have to remove.
Part WritesWithFlash() {
  return {
      .title = "Writes",
      .flags =
          "--benchmarks=fillrandom,readrandom,overwrite --fast_load=false --num=400000 "
          "--reads=10000 --warmup_reads=0 --repeats=7",
      .quick = "--reads=100 --warmup_reads=0 --repeats=1",
      .sides = {{"RocksDB", "--compare=flash+rocksdb"}, {"Warmstone", "--compare=flash+flash"}},
      .charts = {{"Puts into a new database", metric::kOpsPerSecond, "", "fillrandom"},
                 {"Puts over cached rows", metric::kOpsPerSecond, "", "overwrite"}},
      .findings = {{.claim = "fillrandom keeps at least 0.9 of RocksDB's throughput",
                    .quantity = ThroughputOver("Warmstone", "RocksDB", "fillrandom"),
                    .at_least = 0.9},
                   {.claim = "So does overwrite",
                    .quantity = ThroughputOver("Warmstone", "RocksDB", "overwrite"),
                    .at_least = 0.9}},
  };
}

Part OpeningAfterKill() {
  return {
      .title = "Opening the flash cache after kill -9",
      .flags = "--benchmarks=recover_flash --recover_entries=10000000",
      .quick = "--recover_entries=50000",
      .sides = {{"Warmstone", "--compare=flash"}},
      .findings = {{.claim = "At least 5 million entries a second come back",
                    .quantity = {metric::kOpsPerSecond, {.config = "Warmstone"}},
                    .at_least = 5e6}},
  };
}

}  // namespace

Experiment HitCostExperiment() {
  return {
      .name = "hit_cost",
      .title = "What a hit costs, over the bare device and over stock RocksDB",
      .flags =
          "--benchmarks=fillseq,compact,readrandom --fast_load --num=40000 --value_size=200 "
          "--compression_type=zstd --bloom_bits=10 --flash_size=16M --flash_admission=all "
          "--warmup_reads=240000 --sample_seconds=0",
      .quick = "--num=2000 --warmup_reads=12000",
      .also_scaled = {"recover_entries", "io_file_size"},
      .parts = {RowOnFlash(), BlockOnFlash(), RowInDram(), WritesWithFlash(), OpeningAfterKill()},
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

}  // namespace warmstone
