#include "bench/experiments/experiment.h"
#include "bench/experiments/f5100_tables.h"
#include "util/units.h"

namespace warmstone {
namespace {

void AddThroughputs(const f5100::Throughput& row, Part& part) {
  const std::string side(row.profile);
  const bool reads = row.kind == IoKind::kRead;
  const std::string what = side + (reads ? " reads a second, " : " writes a second, ");
  const std::string swept = reads ? "io_write_percent=0 threads=" : "io_write_percent=100 threads=";
  for (size_t i = 0; i < f5100::kUsers.size(); ++i) {
    const std::string users = std::to_string(f5100::kUsers[i]);
    part.published.push_back({what + users + " at a time",
                              "F5100, table 2.2",
                              row.per_second[i],
                              {.of = {side, swept + users}}});
  }
  // With no queue to hide it, one client feels every late call.
  part.findings.push_back({what + "for one client, are within 15% of the published",
                           {.of = {side, swept + "1"}},
                           row.per_second[0] * (1 - f5100::kTolerance),
                           row.per_second[0] * (1 + f5100::kTolerance),
                           "A delay cannot make up for a slower real device, or a busy machine."});
}

Part RandomRequests(uint64_t bytes) {
  Part part = {
      .title = "Random requests of " + FormatSize(bytes),
      .flags = "--sweep=io_write_percent=0,100 --sweep=threads=1,2,4,8,16 --io_size=" +
               std::to_string(bytes),
      .quick = "--sweep=threads=1,16",
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true, .log_y = true}},
  };
  for (const f5100::Throughput& row : f5100::kThroughputs) {
    if (row.bytes == bytes) AddThroughputs(row, part);
  }
  return part;
}

Part RequestSizes() {
  return {
      .title = "Random reads of each size, by 16 clients",
      .flags = "--threads=16 --sweep=io_size=512,2K,8K,32K,128K,1M --duration=0.7",
      .quick = "--sweep=io_size=512,8K,1M",
      .charts = {{.title = "Throughput", .x = "io_size", .log_x = true, .log_y = true},
                 {.title = "Bandwidth",
                  .metric = metric::kMebibytesPerSecond,
                  .x = "io_size",
                  .log_x = true}},
      .published = {{"Flash over disk at 8 KiB",
                     "Fujitsu, figure 7 (RAID 1)",
                     14,
                     {.of = {"ssd", "io_size=8K"}, .over = Selector{"hdd", "io_size=8K"}}}},
      .findings = {{.claim = "Flash gains less than four times on reads of 1 MiB",
                    .quantity = {.of = {"ssd", "io_size=1M"},
                                 .over = Selector{"hdd", "io_size=1M"}},
                    .at_most = 4}},
  };
}

Part Mixes() {
  return {
      .title = "Random reads and writes of 8 KiB together, by 16 clients",
      .flags = "--threads=16 --sweep=io_write_percent=0,25,50,75,100 --duration=0.7",
      .quick = "--sweep=io_write_percent=0,100",
      .charts = {{.title = "Throughput", .x = "io_write_percent", .log_y = true}},
      .findings = {{.claim = "Flash slows down as the share of writes grows",
                    .quantity = {.of = {"ssd", "io_write_percent=100"},
                                 .over = Selector{"ssd", "io_write_percent=0"}},
                    .at_most = 1}},
  };
}

Part Alignment() {
  Part part = {
      .title = "One client's writes to flash, in whole pages of 4 KiB or not",
      .flags =
          "--compare=ssd --io_write_percent=100 --duration=0.4 "
          "--sweep=io_sequential=true,false --sweep=io_size=",
      .quick = "--sweep=io_size=4096,4608",
      .charts = {{.title = "Time of a write",
                  .metric = metric::kMeanMs,
                  .x = "io_size",
                  .log_x = true,
                  .log_y = true}},
      .findings = {{.claim =
                        "A random write of 4.5 KiB takes over three times as long as one of 4 KiB",
                    .quantity = {metric::kMeanMs,
                                 {"ssd", "io_sequential=false io_size=4608"},
                                 Selector{"ssd", "io_sequential=false io_size=4096"}},
                    .at_least = 3}},
  };
  for (const f5100::WriteTime& row : f5100::kWriteTimes) {
    const std::string bytes = std::to_string(row.bytes);
    part.flags += bytes + ",";
    part.published.push_back({"Milliseconds for " + bytes + " bytes, sequential",
                              "F5100, table 6.1",
                              row.sequential_ms,
                              {metric::kMeanMs, {"ssd", "io_sequential=true io_size=" + bytes}}});
    part.published.push_back({"Milliseconds for " + bytes + " bytes, random",
                              "F5100, table 6.1",
                              row.random_ms,
                              {metric::kMeanMs, {"ssd", "io_sequential=false io_size=" + bytes}}});
  }
  return part;
}

Part ReadCosts() {
  return {
      .title = "A real read of 4 KiB: plain, as the flash cache makes it, and without io_uring",
      .flags =
          "--compare=real --io_size=4K --sweep=io_reader=pread,cache,thread --repeats=7 "
          "--duration=0.2",
      .quick = "--repeats=2",
      .charts = {{.title = "Time of a read", .metric = metric::kMeanMs}},
  };
}

}  // namespace

Experiment DevicesExperiment() {
  return {
      .name = "devices",
      .title = "Disk and flash by themselves: request size, writes, clients and alignment",
      .study = "Oracle's F5100 paper (2010), tables 2.2 and 6.1, and Fujitsu's ORION runs (2010)",
      .flags = "--benchmarks=io --compare=hdd,ssd --io_file_size=256M --duration=1",
      .quick = "--io_file_size=8M --duration=0.03",
      .also_scaled = {"io_file_size"},
      .parts = {RandomRequests(8 << 10), RandomRequests(1 << 20), RequestSizes(), Mixes(),
                Alignment(), ReadCosts()},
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

}  // namespace warmstone
