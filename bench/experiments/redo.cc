#include "bench/experiments/experiment.h"

namespace warmstone {

Experiment RedoExperiment() {
  const auto rate = [](const char* side, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}};
  };
  const auto ratio = [](const char* side, const char* over, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}, Selector{over, swept}};
  };
  const char* const disk = "log on disk";
  const char* const flash = "log on flash";
  const char* const aligned = "log on aligned flash";
  const char* const array = "log on array";
  const char* const source = "F5100, table 6.6";
  const Part part = {
      .title = "One update and a durable commit, with the data on flash",
      .sides = {{disk, "--wal_device=hdd"},
                {flash, "--wal_device=ssd:12"},
                {aligned, "--wal_device=ssd:12,align=4K"},
                {array, "--wal_device=raid_cache"}},
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true, .log_y = true},
                 {"Response time", metric::kMeanMs, "threads", "", true, true}},
      .published =
          {{"Array, one client", source, 739, rate(array, "threads=1")},
           {"Flash, one client", source, 349, rate(flash, "threads=1")},
           {"Aligned flash, one client", source, 660, rate(aligned, "threads=1")},
           {"Flash over array, one client", source, 0.47, ratio(flash, array, "threads=1")},
           {"Flash over array, 32 clients", source, 0.58, ratio(flash, array, "threads=32")},
           {"Flash over array, 128 clients", source, 1.01, ratio(flash, array, "threads=128")},
           {"Flash over array, 512 clients", source, 1.09, ratio(flash, array, "threads=512")},
           {"Flash over disk, one client", "Harrison, figure 4.7", 1,
            ratio(flash, disk, "threads=1")}},
      .findings = {{"For one client, an array with a write cache beats flash",
                    ratio(array, flash, "threads=1"), 1.2},
                   {"Aligning the writes makes flash faster", ratio(aligned, flash, "threads=1"),
                    1.2},
                   {"With many clients, flash is within a fifth of the array or ahead",
                    ratio(flash, array, "threads=512"), 0.8}},
  };
  return {
      .name = "redo",
      .title = "Where should the write-ahead log be?",
      .study =
          "Oracle, Enhancing Oracle Database Performance with Flash Storage (2010), section 6.2",
      .flags =
          "--benchmarks=oltp_readwrite --compare=ssd:60 --scale=0.2 --cache_size=1M "
          "--write_buffer_size=1M --bloom_bits=10 --compression_type=none --block_size=8K "
          "--warmup_reads=2000 --duration=2.5 --sweep=threads=1,8,16,32,64,128,256,512",
      .quick =
          "--scale=0.02 --cache_size=100K --warmup_reads=100 --duration=0 --reads=10 "
          "--sweep=threads=1,32",
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes = {"One client writes a few hundred bytes for each commit, which is what the study's "
                "flash did worst. Aligned, each write covers whole pages, as under the study's "
                "ZFS. A log in an ordinary file is written that way too, so expect the aligned "
                "figure of your own flash.",
                "With many clients, commits share one write and the processors fill, so all the "
                "devices draw level. The study's flash ended up to 9% ahead of the array at that "
                "point; use --repeats before trusting a gap that small.",
                "The rates for one client are higher than the study's, since our transaction runs "
                "no SQL; compare the ratios. Where the real fsync is slower than the emulated "
                "device, as the table's footnotes say, it holds the faster devices back.",
                "Harrison saw no gain from flash, and says that his disk wrote as fast. The "
                "emulated disk has no write cache, so each commit waits for the platter; the array "
                "is the nearer match."},
  };
}

}  // namespace warmstone
