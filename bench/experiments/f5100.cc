// The database experiments of Oracle's paper on the F5100 flash array.
#include <fmt/format.h>

#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

std::string F5100Section(const std::string& number) {
  return "Oracle, Enhancing Oracle Database Performance with Flash Storage (2010), section " +
         number;
}

std::vector<Chart> ChartsByClients() {
  return {Lines("Throughput", metric::kOpsPerSecond, "threads", kLogXY),
          Lines("Response time", metric::kMeanMs, "threads", kLogXY)};
}

// Flash gains at least `lead` for one client, and at most that from peak to peak.
std::vector<Finding> FlashLeadsBy(double lead) {
  return {{"For one client, flash is well ahead of disk", Rate("ssd", "threads=1").Over("hdd"),
           AtLeast(lead)},
          {"Peak to peak, its lead is smaller", Rate("ssd").Over("hdd"), AtMost(lead),
           "If their CPU idle is high, the disks filled first."},
          {"For eight clients, the cache is ahead of disk",
           Rate("hdd+flash", "threads=8").Over("hdd"), AtLeast(1.1)},
          {"For eight clients, all-flash is ahead of the cache",
           Rate("ssd", "threads=8").Over("hdd+flash"), AtLeast(1.1)}};
}

// From one of the study's tables: transactions a second for one client, and the most for any.
struct ReadOnlyTable {
  const char* source;
  double disk_alone, flash_alone, disk_peak, flash_peak;
};

Part ReadingOrders(int reads, const ReadOnlyTable& table) {
  const auto& [source, disk_alone, flash_alone, disk_peak, flash_peak] = table;
  Part part = {
      .title = fmt::format("{} order{} a transaction", reads, reads == 1 ? "" : "s"),
      .flags = fmt::format("--benchmarks=oltp_readonly{}", reads),
      .sides = {{"hdd", "--compare=hdd:72"},
                {"hdd+flash",
                 fmt::format("--compare=hdd:72+flash --warmup_reads={}", 200'000 / reads),
                 "--warmup_reads=2000"},
                {"ssd", "--compare=ssd:60"}},
      .charts = ChartsByClients(),
      .published = {{"Disk, one client", source, disk_alone, Rate("hdd", "threads=1")},
                    {"Flash, one client", source, flash_alone, Rate("ssd", "threads=1")},
                    {"Flash over disk, one client", source, flash_alone / disk_alone,
                     Rate("ssd", "threads=1").Over("hdd")},
                    {"Flash over disk, peak to peak", source, flash_peak / disk_peak,
                     Rate("ssd").Over("hdd")}},
      .findings = {{"On disk, each order read is one physical read",
                    Of(metric::kDiskReadsPerOp, "hdd"), Between(0.95 * reads, 1.05 * reads)}}};
  for (const Finding& finding : FlashLeadsBy(5)) part.findings.push_back(finding);
  return part;
}

// A twelfth of the study's 72 disks and 60 modules, since it ran each task in parallel.
Part Chore(const char* title, const char* flags, const char* step, const std::string& section,
           double published) {
  const Quantity time = Time("ssd").InStep(step).Over("hdd");
  return {.title = title,
          .flags = flags,
          .sides = {{"hdd", "--compare=hdd:6"}, {"ssd", "--compare=ssd:5"}},
          .charts = {Bars("Time", metric::kSeconds, step)},
          .published = {{"Time on flash over time on disk", "F5100, section " + section, published,
                         time}},
          .findings = {{"Flash takes less time", time, AtMost(0.95),
                        "One thread does most of the work, and its I/O is sequential."}}};
}

}  // namespace

Experiment OltpReadonly() {
  return {
      .name = "oltp_readonly",
      .title = "What does flash buy transactions that read one, two or four random rows?",
      .study = F5100Section("6.3"),
      .flags =
          "--scale=0.2 --cache_size=1M --flash_size=9M --flash_device=ssd:60 "
          "--compression_type=none --block_size=8K --warmup_reads=1000 --duration=0.8 "
          "--sweep=threads=1,8,32,64,128,256,512",
      .quick =
          "--scale=0.04 --cache_size=64K --flash_size=4M --duration=0 --reads=25 "
          "--warmup_reads=200 --sweep=threads=1,8,64",
      .parts = {ReadingOrders(1, {"F5100, table 6.2", 306, 1151, 25'027, 33'271}),
                ReadingOrders(2, {"F5100, table 6.3", 164, 698, 15'742, 24'617}),
                ReadingOrders(4, {"F5100, table 6.4", 82, 412, 10'943, 16'304})},
      .notes =
          {"As in the study, there are 72 disks or 60 flash modules, and DRAM holds next to "
           "none of the orders. The flash cache, which the study did not try, holds half of "
           "them, compressed. All are equally popular, so it can at best halve the disk reads.",
           "For one client our ratio is that of the devices, about 3.9 ms to 0.4 ms a read. "
           "The study's is lower because each of its transactions also spent about half a "
           "millisecond on a round trip and on SQL, which an embedded store does not.",
           "With many clients the processors fill, and the sides draw together. The cache may "
           "then fall behind the 72 disks: it needs more CPU for a transaction, and bypasses "
           "flash whose reads take too long, which those of a waiting thread do. A cache pays "
           "while the disks are the bottleneck."},
  };
}

Experiment OltpReadwrite() {
  const char* const source = "F5100, table 6.5";
  const auto gain = [](const char* swept) { return Rate("ssd", swept).Over("hdd"); };
  const Part part = {
      .title = "One update and a durable commit",
      .sides = {{"hdd", "--compare=hdd:72"},
                {"hdd+flash", "--compare=hdd:72+flash"},
                {"ssd", "--compare=ssd:60"}},
      .charts = ChartsByClients(),
      .published = {{"Disk, one client", source, 259, Rate("hdd", "threads=1")},
                    {"Flash, one client", source, 739, Rate("ssd", "threads=1")},
                    {"Flash over disk, one client", source, 2.9, gain("threads=1")},
                    {"Flash over disk, 32 clients", source, 1.8, gain("threads=32")},
                    {"Flash over disk, 128 clients", source, 1.3, gain("threads=128")}},
      .findings = FlashLeadsBy(2)};
  return {
      .name = "oltp_readwrite",
      .title = "What does flash buy a transaction that updates one random row?",
      .study = F5100Section("6.4"),
      .flags =
          "--benchmarks=oltp_readwrite --wal_device=raid_cache --scale=0.2 --cache_size=1M "
          "--write_buffer_size=1M --flash_size=9M --flash_device=ssd:60 --bloom_bits=10 "
          "--compression_type=none --block_size=8K --warmup_reads=150000 --duration=2.5 "
          "--sweep=threads=1,8,16,32,64,128,256,512",
      .quick =
          "--scale=0.04 --cache_size=200K --flash_size=4M --warmup_reads=3000 --duration=0 "
          "--reads=15 --sweep=threads=1,8,32,128",
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes = {"Every side has its log on an array with a write cache, as in the study, and a "
                "write buffer no larger than its DRAM cache. The flash cache, which the study did "
                "not try, holds half of the orders.",
                "A transaction waits for one read and one log write. The study's also paid for a "
                "round trip and for SQL, which brings its ratio for one client below ours. Its "
                "rows went back to disk one block at a time, where ours go in the long writes of "
                "flushes and compactions.",
                "With many clients the processors fill, and the sides draw together, as in the "
                "study. The cache may then fall behind the 72 disks, for the reasons that "
                "oltp_readonly gives."},
  };
}

Experiment Redo() {
  const char* const disk = "log on disk";
  const char* const flash = "log on flash";
  const char* const aligned = "log on aligned flash";
  const char* const array = "log on array";
  const char* const source = "F5100, table 6.6";
  const auto over_array = [&](const char* swept) { return Rate(flash, swept).Over(array); };
  const Part part = {
      .title = "One update and a durable commit, with the data on flash",
      .sides = {{disk, "--wal_device=hdd"},
                {flash, "--wal_device=ssd:12"},
                {aligned, "--wal_device=ssd:12,align=4K"},
                {array, "--wal_device=raid_cache"}},
      .charts = ChartsByClients(),
      .published = {{"Array, one client", source, 739, Rate(array, "threads=1")},
                    {"Flash, one client", source, 349, Rate(flash, "threads=1")},
                    {"Aligned flash, one client", source, 660, Rate(aligned, "threads=1")},
                    {"Flash over array, one client", source, 0.47, over_array("threads=1")},
                    {"Flash over array, 32 clients", source, 0.58, over_array("threads=32")},
                    {"Flash over array, 128 clients", source, 1.01, over_array("threads=128")},
                    {"Flash over array, 512 clients", source, 1.09, over_array("threads=512")},
                    {"Flash over disk, one client", "Harrison, figure 4.7", 1,
                     Rate(flash, "threads=1").Over(disk)}},
      .findings = {{"For one client, an array with a write cache beats flash",
                    Rate(array, "threads=1").Over(flash), AtLeast(1.2)},
                   {"Aligning the writes makes flash faster",
                    Rate(aligned, "threads=1").Over(flash), AtLeast(1.2)},
                   {"With many clients, flash is within a fifth of the array or ahead",
                    over_array("threads=512"), AtLeast(0.8)}}};
  return {
      .name = "redo",
      .title = "Where should the write-ahead log be?",
      .study = F5100Section("6.2"),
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

Experiment Dss() {
  const auto time = [](int report, const char* side = "ssd") {
    return Of(fmt::format("r{}_seconds", report), side).Over("hdd");
  };
  const auto in_table = [&](int report, double ratio) {
    return Published{fmt::format("R{}: time on flash over disk", report), "F5100, table 5.1", ratio,
                     time(report)};
  };
  // The study had 72 disks, 60 modules and a channel of 2 GB/s for eight cores. This is a quarter.
  const Part part = {
      .title = "The seven reports",
      .sides = {{"hdd", "--compare=hdd:18,channel=500M/s"},
                {"hdd+flash", "--compare=hdd:18,channel=500M/s+flash --warmup_reads=21"},
                {"ssd", "--compare=ssd:15,channel=500M/s"}},
      .charts = {Bars("R5, by index", "r5_seconds"),
                 Bars("R7, a scan of the line items", "r7_seconds")},
      .published = {in_table(6, 0.19), in_table(5, 0.26), in_table(4, 0.59), in_table(2, 0.80),
                    in_table(1, 0.83), in_table(3, 0.90), in_table(7, 0.98)},
      .findings = {
          {"Flash at least halves the time of R5, which goes by index", time(5), AtMost(0.5)},
          {"And that of R6", time(6), AtMost(0.5)},
          {"A warm flash cache does so too", time(5, "hdd+flash"), AtMost(0.5)},
          {"R7, a scan that the channel holds back, saves under a quarter", time(7), AtLeast(0.75)},
          {"So does R3, a scan of the orders", time(3), AtLeast(0.75),
           "The orders are few, so each thread's reads are short, and the disks' seeks count. A "
           "larger --scale lengthens them."}}};
  return {
      .name = "dss",
      .title = "Which reports does flash speed up?",
      .study = F5100Section("5"),
      .flags =
          "--benchmarks=dss --scale=0.5 --dop=8 --compression_type=none --block_size=8K "
          "--cache_size=1M --flash_size=768M --flash_device=ssd:15,channel=500M/s",
      .quick = "--scale=0.005 --cache_size=64K --flash_size=16M",
      .parts = {part},
      .notes =
          {("R5 and R6 find a day's orders in an index, and read each order and its lines with "
            "small random reads, which flash does ten times as fast. The other five scan whole "
            "tables in large reads. Many disks then fill the channel as well as flash does."),
           ("The study gives no plans. Its R4 took a third of R2's time on the same tables, "
            "so it probably did not scan them. Ours does, and gains as little as R2. Its R3 "
            "was bound by the processors, which formatted each date; ours groups by number."),
           ("The study had no flash cache. Here it holds all the data, and three earlier rounds "
            "of the same reports have filled it, so hdd+flash shows a cache at its best.")},
  };
}

Experiment Maintenance() {
  Part recovery =
      Chore("Recovering from kill -9",
            "--benchmarks=fillseq,overwrite,crash --fast_load --num=1000000 --write_buffer_size=1G",
            "crash", "7.4", 0.15);
  recovery.quick = "--num=10000";
  recovery.sides.back().flags += " --wal_device=ssd:12";
  return {
      .name = "maintenance",
      .title = "Does flash shorten loading, indexing, backup and recovery?",
      .study = F5100Section("7"),
      .flags =
          "--scale=1 --cache_size=4M --write_buffer_size=8M --bloom_bits=10 "
          "--compression_type=none --block_size=8K --wal_device=raid_cache "
          "--backup_device=raid_cache",
      .quick = "--scale=0.01",
      .parts = {Chore("Loading", "--benchmarks=oltp_load", "oltp_load", "7.1", 0.67),
                Chore("Building an index", "--benchmarks=oltp_index", "oltp_index", "7.2", 0.79),
                Chore("Backing up to an array", "--benchmarks=oltp_load,backup,restore --fast_load",
                      "backup", "7.3", 0.79),
                recovery},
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

}  // namespace warmstone::experiments
