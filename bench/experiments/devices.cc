#include <fmt/format.h>

#include "bench/experiments/experiment.h"
#include "bench/experiments/f5100_tables.h"
#include "util/units.h"

namespace warmstone::experiments {
namespace {

Part RandomRequests(uint64_t bytes) {
  Part part = {.title = "Random requests of " + FormatSize(bytes),
               .flags = "--sweep=io_write_percent=0,100 --sweep=threads=1,2,4,8,16 --io_size=" +
                        std::to_string(bytes),
               .quick = "--sweep=threads=1,16",
               .charts = {Lines("Throughput", metric::kOpsPerSecond, "threads", kLogXY)}};
  for (const f5100::Throughput& row : f5100::kThroughputs) {
    if (row.bytes != bytes) continue;
    const bool reads = row.kind == IoKind::kRead;
    const std::string what = fmt::format("{} {} a second", row.profile, reads ? "reads" : "writes");
    const auto rate = [&](int users) {
      return Rate(std::string(row.profile),
                  fmt::format("io_write_percent={} threads={}", reads ? 0 : 100, users));
    };
    for (size_t i = 0; i < f5100::kUsers.size(); ++i) {
      part.published.push_back({fmt::format("{}, {} at a time", what, f5100::kUsers[i]),
                                "F5100, table 2.2", row.per_second[i], rate(f5100::kUsers[i])});
    }
    // With no queue to hide it, one client feels every late call.
    const double alone = row.per_second[0];
    part.findings.push_back(
        {what + ", for one client, are within 15% of the published", rate(1),
         Between(alone * (1 - f5100::kTolerance), alone * (1 + f5100::kTolerance)),
         "A delay cannot make up for a slower real device, or a busy machine."});
  }
  return part;
}

Part Alignment() {
  const auto write_ms = [](bool sequential, uint64_t bytes) {
    return Of(metric::kMeanMs, "ssd",
              fmt::format("io_sequential={} io_size={}", sequential, bytes));
  };
  Part part = {
      .title = "One client's writes to flash, in whole pages of 4 KiB or not",
      .flags =
          "--compare=ssd --io_write_percent=100 --duration=0.4 "
          "--sweep=io_sequential=true,false --sweep=io_size=",
      .quick = "--sweep=io_size=4096,4608",
      .charts = {Lines("Time of a write", metric::kMeanMs, "io_size", kLogXY)},
      .findings = {{"A random write of 4.5 KiB takes over three times as long as one of 4 KiB",
                    write_ms(false, 4608) / write_ms(false, 4096), AtLeast(3)}}};
  for (const auto& [bytes, sequential_ms, random_ms] : f5100::kWriteTimes) {
    const std::string what = fmt::format("Milliseconds for {} bytes, ", bytes);
    const char* const source = "F5100, table 6.1";
    part.flags += fmt::format("{},", bytes);
    part.published.push_back({what + "sequential", source, sequential_ms, write_ms(true, bytes)});
    part.published.push_back({what + "random", source, random_ms, write_ms(false, bytes)});
  }
  return part;
}

}  // namespace

Experiment Devices() {
  const Part sizes = {.title = "Random reads of each size, by 16 clients",
                      .flags = "--threads=16 --sweep=io_size=512,2K,8K,32K,128K,1M --duration=0.7",
                      .quick = "--sweep=io_size=512,8K,1M",
                      .charts = {Lines("Throughput", metric::kOpsPerSecond, "io_size", kLogXY),
                                 Lines("Bandwidth", metric::kMebibytesPerSecond, "io_size", kLogX)},
                      .published = {{"Flash over disk at 8 KiB", "Fujitsu, figure 7 (RAID 1)", 14,
                                     Rate("ssd", "io_size=8K").Over("hdd")}},
                      .findings = {{"Flash gains less than four times on reads of 1 MiB",
                                    Rate("ssd", "io_size=1M").Over("hdd"), AtMost(4)}}};
  const Part mixes = {
      .title = "Random reads and writes of 8 KiB together, by 16 clients",
      .flags = "--threads=16 --sweep=io_write_percent=0,25,50,75,100 --duration=0.7",
      .quick = "--sweep=io_write_percent=0,100",
      .charts = {Lines("Throughput", metric::kOpsPerSecond, "io_write_percent", kLogY)},
      .findings = {{"Flash slows down as the share of writes grows",
                    Rate("ssd", "io_write_percent=100") / Rate("ssd", "io_write_percent=0"),
                    AtMost(1)}}};
  const Part read_costs = {
      .title = "A real read of 4 KiB: plain, as the flash cache makes it, and without io_uring",
      .flags =
          "--compare=real --io_size=4K --sweep=io_reader=pread,cache,thread --repeats=7 "
          "--duration=0.2",
      .quick = "--repeats=2",
      .charts = {Bars("Time of a read", metric::kMeanMs)}};
  return {
      .name = "devices",
      .title = "Disk and flash by themselves: request size, writes, clients and alignment",
      .study = "Oracle's F5100 paper (2010), tables 2.2 and 6.1, and Fujitsu's ORION runs (2010)",
      .flags = "--benchmarks=io --compare=hdd,ssd --io_file_size=256M --duration=1",
      .quick = "--io_file_size=8M --duration=0.03",
      .also_scaled = {"io_file_size"},
      .parts = {RandomRequests(8 << 10), RandomRequests(1 << 20), sizes, mixes, Alignment(),
                read_costs},
      .notes =
          {"The emulated hdd and ssd are fitted to table 2.2, so agreement shows that the "
           "emulation keeps time on this machine, and says nothing new about hardware. Give "
           "--compare=real and --db to measure a device of your own, with --scale so that the "
           "file outgrows its caches.",
           "Tables 2.2 and 6.1 disagree about aligned writes, and ssd follows the first: it is "
           "faster than table 6.1 for random and for large writes. Fujitsu measured other "
           "devices, mirrored behind a controller."},
  };
}

}  // namespace warmstone::experiments
