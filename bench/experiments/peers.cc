#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

constexpr const char* kOurSide = "hdd+flash";
constexpr const char* kPlainSide = "hdd+rocksdb";
constexpr const char* kPersistentSide = "hdd+persistent_cache";

Side SideWith(const std::string& cache) { return {"hdd+" + cache, "--compare=hdd:12+" + cache}; }

std::vector<Side> EveryPeer() {
  return {SideWith("rocksdb"),          SideWith("block_cache"),      SideWith("row_cache"),
          SideWith("compressed_cache"), SideWith("persistent_cache"), SideWith("flash")};
}

std::vector<Chart> PeerCharts(const std::string& step, const std::vector<std::string>& moments) {
  const auto chart = [&](const char* title, const char* measure) {
    return Chart{.title = title, .metric = measure, .step = step, .groups = moments};
  };
  return {chart("Throughput", metric::kOpsPerSecond), chart("Response time", metric::kP99Ms),
          chart("Disk reads", metric::kDiskReadsPerOp),
          chart("Flash writes", metric::kFlashBytesWrittenPerOp),
          chart("Memory", metric::kMemoryMebibytes)};
}

std::vector<std::string> ThreeMoments() {
  return {"steady", "after a restart", "after a compaction"};
}

// The position is that of a step in --benchmarks.
Quantity OursOver(const char* peer, size_t position) {
  return {metric::kOpsPerSecond,
          {.config = kOurSide, .position = position},
          Selector{.config = peer, .position = position}};
}

// At eight times the size of the other Zipf part, which is the least that PersistentCache takes.
Part OnEqualFlash() {
  Part part = {
      .title = "Zipf reads on equal flash",
      .flags =
          "--benchmarks=fillseq,flush,readrandom,reopen,readrandom --num=16000000 --cache_size=32M "
          "--flash_size=256M --warmup_reads=6000000 --reads=625 --batch_size=1000 "
          "--max_background_jobs=8 --max_write_buffer_number=4",
      .quick = "--flash_size=256M",
      .sides = {SideWith("rocksdb"), SideWith("persistent_cache"), SideWith("flash")},
      .charts = PeerCharts("readrandom", {"steady", "just after a restart"}),
      .findings = {{.claim = "Warmstone serves at least 1.6 times the Gets of PersistentCache",
                    .quantity = OursOver(kPersistentSide, 2),
                    .at_least = 1.6},
                   {.claim = "Just after a restart, at least 2.5 times",
                    .quantity = OursOver(kPersistentSide, 4),
                    .at_least = 2.5}},
  };
  part.charts[0].title = "Zipf reads: Warmstone (hdd+flash) and stock RocksDB";
  // Its small block cache is full, and stops improving, far sooner.
  part.sides[0].flags += " --warmup_reads=100000";
  return part;
}

// The positions are those of the steps that follow the restart and the compaction.
Part BesideEveryPeer(std::string title, std::string flags, const std::string& charted_step,
                     size_t restarted, size_t compacted) {
  return {
      .title = std::move(title),
      .flags = std::move(flags),
      .sides = EveryPeer(),
      .charts = PeerCharts(charted_step, ThreeMoments()),
      .findings = {{.claim =
                        "After a restart, Warmstone is faster than a row cache of as much DRAM",
                    .quantity = OursOver("hdd+row_cache", restarted),
                    .at_least = 1},
                   {.claim = "After a compaction, it is faster than plain RocksDB",
                    .quantity = OursOver(kPlainSide, compacted),
                    .at_least = 1}},
  };
}

Part ZipfBesidePeers() {
  return BesideEveryPeer(
      "Zipf reads: steady, after a restart, after a compaction",
      "--benchmarks=fillseq,compact,readrandom,reopen,readrandom,updaterandom,compact,readrandom",
      "readrandom", 4, 7);
}

Part YcsbBesidePeers() {
  Part part = BesideEveryPeer(
      "YCSB A, B and C: steady, then B after a restart and after a compaction",
      "--benchmarks=ycsba,ycsbb,ycsbc,reopen,ycsbb,compact,ycsbb --num=50000 --warmup_reads=60000 "
      "--write_buffer_size=4M",
      "ycsbb", 4, 6);
  part.charts.push_back({.title = "Throughput of A", .step = "ycsba"});
  part.charts.push_back({.title = "Throughput of C", .step = "ycsbc"});
  part.quick = "--num=2000";
  return part;
}

// With the figures usually given for the model of Cao and others (FAST 2020).
Part MixgraphBesidePeers() {
  return BesideEveryPeer(
      "mixgraph: steady, after a restart, after a compaction",
      "--benchmarks=fillseq,compact,mixgraph,reopen,mixgraph,compact,mixgraph "
      "--warmup_reads=100000 "
      "--key_dist_a=0.002312 --key_dist_b=0.3467 --keyrange_num=30 --keyrange_dist_a=14.18 "
      "--keyrange_dist_b=-2.917 --keyrange_dist_c=0.0164 --keyrange_dist_d=-0.08082 "
      "--mix_get_ratio=0.83 --mix_put_ratio=0.14 --mix_seek_ratio=0.03 --write_buffer_size=4M",
      "mixgraph", 4, 6);
}

Part TraceBesidePeers() {
  return {
      .title = "Your trace: after a warm-up, then from its start after a restart and a compaction",
      .flags =
          "--benchmarks=filltrace,compact,replay,reopen,replay,compact,replay "
          "--trace_limit=120000 --warmup_reads=100000",
      .quick = "--duration=0.05",
      .sides = EveryPeer(),
      .charts = PeerCharts("replay", ThreeMoments()),
      .only_with = "trace",
  };
}

}  // namespace

Experiment PeersExperiment() {
  return {
      .name = "peers",
      .title = "Warmstone (hdd+flash) beside stock RocksDB and its caches, on equal bytes",
      .flags =
          "--num=250000 --value_size=200 --compression_type=zstd --bloom_bits=10 --fast_load "
          "--cache_size=512K --flash_size=4M --flash_device=ssd --key_dist=zipf --threads=32 "
          "--reads=160 --warmup_reads=200000 --warmup_once",
      .quick = "--num=10000 --cache_size=128K --warmup_reads=2000 --threads=8 --reads=8",
      .parts = {OnEqualFlash(), ZipfBesidePeers(), YcsbBesidePeers(), MixgraphBesidePeers(),
                TraceBesidePeers()},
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

}  // namespace warmstone
