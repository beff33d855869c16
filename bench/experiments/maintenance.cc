#include <string>
#include <utility>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

Quantity TimeOnFlash(const char* step) {
  return {
      metric::kSeconds, {.config = "ssd", .step = step}, Selector{.config = "hdd", .step = step}};
}

// A twelfth of the study's 72 disks and 60 modules, since it ran each task in parallel.
Part Chore(std::string title, std::string flags, const char* step, const char* section,
           double published) {
  return {
      .title = std::move(title),
      .flags = std::move(flags),
      .sides = {{"hdd", "--compare=hdd:6"}, {"ssd", "--compare=ssd:5"}},
      .charts = {{.title = "Time", .metric = metric::kSeconds, .step = step}},
      .published = {{"Time on flash over time on disk", std::string("F5100, section ") + section,
                     published, TimeOnFlash(step)}},
      .findings = {{.claim = "Flash takes less time",
                    .quantity = TimeOnFlash(step),
                    .at_most = 0.95,
                    .otherwise = "One thread does most of the work, and its I/O is sequential."}}};
}

Part Recovery() {
  Part part =
      Chore("Recovering from kill -9",
            "--benchmarks=fillseq,overwrite,crash --fast_load --num=1000000 --write_buffer_size=1G",
            "crash", "7.4", 0.15);
  part.quick = "--num=10000";
  part.sides.back().flags += " --wal_device=ssd:12";
  return part;
}

}  // namespace

Experiment MaintenanceExperiment() {
  return {
      .name = "maintenance",
      .title = "Does flash shorten loading, indexing, backup and recovery?",
      .study = "Oracle, Enhancing Oracle Database Performance with Flash Storage (2010), section 7",
      .flags =
          "--scale=1 --cache_size=4M --write_buffer_size=8M --bloom_bits=10 "
          "--compression_type=none "
          "--block_size=8K --wal_device=raid_cache --backup_device=raid_cache",
      .quick = "--scale=0.01",
      .parts = {Chore("Loading", "--benchmarks=oltp_load", "oltp_load", "7.1", 0.67),
                Chore("Building an index", "--benchmarks=oltp_index", "oltp_index", "7.2", 0.79),
                Chore("Backing up to an array", "--benchmarks=oltp_load,backup,restore --fast_load",
                      "backup", "7.3", 0.79),
                Recovery()},
      .notes = {"All four tasks read and write in order, which disks do well, and each is mostly "
                "one thread's work. So flash gains little, as it did in the study's first three.",
                "Recovery is where we differ. Oracle reads and rewrites each block that its log "
                "names, at random, so flash made that six times faster. Here recovery replays the "
                "log into memory and writes one table file: it reads no rows, and waits mostly for "
                "the processor.",
                "Both sides keep the log and the backup on an array with a write cache, but for "
                "the recovery from flash, whose log is on flash too. The study's backup was "
                "offline; ours is online, and reads each copy back to check it."},
  };
}

}  // namespace warmstone
