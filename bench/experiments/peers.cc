#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

Side SideWith(const std::string& cache) { return {"hdd+" + cache, "--compare=hdd:12+" + cache}; }

std::vector<Chart> PeerCharts(const std::string& step, const std::vector<std::string>& moments) {
  const auto chart = [&](const char* title, const char* measure) {
    return Chart{.title = title, .metric = measure, .step = step, .groups = moments};
  };
  return {chart("Throughput", metric::kOpsPerSecond), chart("Response time", metric::kP99Ms),
          chart("Disk reads", metric::kDiskReadsPerOp),
          chart("Flash writes", metric::kFlashBytesWrittenPerOp),
          chart("Memory", metric::kMemoryMebibytes)};
}

Part BesideEveryPeer(const char* title, const char* flags, const char* charted_step) {
  return {.title = title,
          .flags = flags,
          .sides = {SideWith("rocksdb"), SideWith("block_cache"), SideWith("row_cache"),
                    SideWith("compressed_cache"), SideWith("persistent_cache"), SideWith("flash")},
          .charts = PeerCharts(charted_step, {"steady", "after a restart", "after a compaction"})};
}

// The positions are those of the steps that follow the restart and the compaction.
std::vector<Finding> StaysWarm(size_t restarted, size_t compacted) {
  return {{"After a restart, Warmstone is faster than a row cache of as much DRAM",
           Rate("hdd+flash").AtPosition(restarted).Over("hdd+row_cache"), AtLeast(1)},
          {"After a compaction, it is faster than plain RocksDB",
           Rate("hdd+flash").AtPosition(compacted).Over("hdd+rocksdb"), AtLeast(1)}};
}

}  // namespace

Experiment Peers() {
  // At eight times the size of the other Zipf part, which is the least that PersistentCache takes.
  Part equal_flash = {
      .title = "Zipf reads on equal flash",
      .flags =
          "--benchmarks=fillseq,flush,readrandom,reopen,readrandom --num=16000000 --cache_size=32M "
          "--flash_size=256M --warmup_reads=6000000 --reads=625 --batch_size=1000 "
          "--max_background_jobs=8 --max_write_buffer_number=4",
      .quick = "--flash_size=256M",
      .sides = {SideWith("rocksdb"), SideWith("persistent_cache"), SideWith("flash")},
      .charts = PeerCharts("readrandom", {"steady", "just after a restart"}),
      .findings = {{"Warmstone serves at least 1.6 times the Gets of PersistentCache",
                    Rate("hdd+flash").AtPosition(2).Over("hdd+persistent_cache"), AtLeast(1.6)},
                   {"Just after a restart, at least 2.5 times",
                    Rate("hdd+flash").AtPosition(4).Over("hdd+persistent_cache"), AtLeast(2.5)}}};
  equal_flash.charts[0].title = "Zipf reads: Warmstone (hdd+flash) and stock RocksDB";
  // Its small block cache is full, and stops improving, far sooner.
  equal_flash.sides[0].flags += " --warmup_reads=100000";

  Part zipf = BesideEveryPeer(
      "Zipf reads: steady, after a restart, after a compaction",
      "--benchmarks=fillseq,compact,readrandom,reopen,readrandom,updaterandom,compact,readrandom",
      "readrandom");
  zipf.findings = StaysWarm(4, 7);

  Part ycsb = BesideEveryPeer(
      "YCSB A, B and C: steady, then B after a restart and after a compaction",
      "--benchmarks=ycsba,ycsbb,ycsbc,reopen,ycsbb,compact,ycsbb --num=50000 --warmup_reads=60000 "
      "--write_buffer_size=4M",
      "ycsbb");
  ycsb.quick = "--num=2000";
  ycsb.charts.push_back(Bars("Throughput of A", metric::kOpsPerSecond, "ycsba"));
  ycsb.charts.push_back(Bars("Throughput of C", metric::kOpsPerSecond, "ycsbc"));
  ycsb.findings = StaysWarm(4, 6);

  // With the figures usually given for the model of Cao and others (FAST 2020).
  Part mixgraph = BesideEveryPeer(
      "mixgraph: steady, after a restart, after a compaction",
      "--benchmarks=fillseq,compact,mixgraph,reopen,mixgraph,compact,mixgraph "
      "--warmup_reads=100000 "
      "--key_dist_a=0.002312 --key_dist_b=0.3467 --keyrange_num=30 --keyrange_dist_a=14.18 "
      "--keyrange_dist_b=-2.917 --keyrange_dist_c=0.0164 --keyrange_dist_d=-0.08082 "
      "--mix_get_ratio=0.83 --mix_put_ratio=0.14 --mix_seek_ratio=0.03 --write_buffer_size=4M",
      "mixgraph");
  mixgraph.findings = StaysWarm(4, 6);

  Part trace = BesideEveryPeer(
      "Your trace: after a warm-up, then from its start after a restart and a compaction",
      "--benchmarks=filltrace,compact,replay,reopen,replay,compact,replay --trace_limit=120000 "
      "--warmup_reads=100000",
      "replay");
  trace.quick = "--duration=0.05";
  trace.only_with = "trace";
  return {
      .name = "peers",
      .title = "Warmstone (hdd+flash) beside stock RocksDB and its caches, on equal bytes",
      .flags =
          "--num=250000 --value_size=200 --compression_type=zstd --bloom_bits=10 --fast_load "
          "--cache_size=512K --flash_size=4M --flash_device=ssd --key_dist=zipf --threads=32 "
          "--reads=160 --warmup_reads=200000 --warmup_once",
      .quick = "--num=10000 --cache_size=128K --warmup_reads=2000 --threads=8 --reads=8",
      .parts = {equal_flash, zipf, ycsb, mixgraph, trace},
      .notes =
          {("Every side starts from the same files, with the same table options, and has "
            "--cache_size of DRAM for its block cache; Warmstone shares that with its rows. "
            "hdd+rocksdb has no more. Warmstone and PersistentCache each add --flash_size of "
            "flash. The other three add as many bytes of DRAM, which is dearer and faster."),
           ("Memory is how far the heap in use has grown, so it includes indexes, filters and "
            "write buffers. PersistentCache has 220 MiB of write buffers, and serves up to 100 MiB "
            "of its newest blocks from them; those count as flash hits. It evicts 100 MiB at a "
            "time, which costs it most at this, its smallest, size."),
           ("YCSB's \"zipfian\" ranks ten billion items and hashes them onto the table, so most of "
            "its requests are spread evenly, and no cache of this size gains much."),
           ("No peer's cache outlives a restart, and all of them lose what a compaction rewrites. "
            "The intervals after those events are short, and so show the peers at their "
            "coldest.")},
  };
}

}  // namespace warmstone::experiments
