#include "bench/report/text_report.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>
#include <ctime>

#include "bench/report/purchase.h"
#include "bench/report/tables.h"
#include "cache/flash_settings.h"
#include "cli/console.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr size_t kRuleCharacters = 48;

std::string ResultLine(const StepResult& step) {
  const Measurement& measurement = step.measurement;
  const double seconds = Seconds(measurement.elapsed);
  std::string line =
      fmt::format("{:<12} : {:11.3f} micros/op {:.0f} ops/sec {:.3f} seconds {} operations;",
                  step.name, measurement.PerOp(Seconds(measurement.client_time) * 1e6),
                  measurement.OpsPerSecond(), seconds, measurement.total.ops);
  if (measurement.total.bytes > 0) {
    line += fmt::format(" {:6.1f} MB/s", Share(measurement.total.bytes, kMiB) / seconds);
  }
  if (!step.summary.empty()) line += " " + step.summary;
  return line + "\n";
}

std::string WarmUpLine(const Measurement& warm_up, bool emulated) {
  std::string line = fmt::format("  warm-up: {} operations, not measured", warm_up.total.ops);
  if (emulated) line += ", with the emulated delays off";
  if (warm_up.total.lookups > 0) line += fmt::format("; {} keys found", warm_up.total.found);
  return line + "\n";
}

std::string StorageLine(const StepResult& step) {
  const Configuration& configuration = step.configuration;
  if (step.load_only && configuration.emulated()) return "  loaded with the emulated delays off\n";
  std::string line;
  if (step.reads) {
    line =
        fmt::format("{:.3f} disk reads/op, ", ValueOf(step, metric::kDiskReadsPerOp).value_or(0));
    line += configuration.has_flash()
                ? fmt::format("flash hit ratio {:.1f}%", 100 * step.usage.FlashHitRatio())
                : "no flash";
  }
  if (configuration.emulated()) line += (line.empty() ? "" : "; ") + configuration.Description();
  return line.empty() ? line : "  " + line + "\n";
}

// The upper end of db_bench's next bucket: half as much again, cut to its leading digits.
uint64_t RoundedLimit(double exact) {
  auto limit = static_cast<uint64_t>(exact);
  uint64_t scale = 1;
  for (; limit >= 110; limit /= 10) scale *= 10;
  return limit * scale;
}

std::string HistogramRows(const LatencyHistogram& histogram) {
  const std::vector<LatencyHistogram::Bucket> buckets = histogram.Buckets();
  std::string text;
  uint64_t so_far = 0;
  uint64_t lower = 0;
  double exact_upper = 1;
  for (auto bucket = buckets.begin(); bucket != buckets.end();) {
    const uint64_t upper = RoundedLimit(exact_upper);
    uint64_t count = 0;
    for (; bucket != buckets.end() && bucket->microseconds <= static_cast<double>(upper);
         ++bucket) {
      count += bucket->count;
    }
    so_far += count;
    if (count > 0) {
      const double percent = 100 * Share(count, histogram.count());
      text += fmt::format("{} {:7}, {:7} ] {:8} {:7.3f}% {:7.3f}% {}\n", lower == 0 ? '[' : '(',
                          lower, upper, count, percent, 100 * Share(so_far, histogram.count()),
                          std::string(std::lround(percent / 5), '#'));
    }
    lower = upper;
    exact_upper = std::max(exact_upper * 1.5, 2.0);
  }
  return text;
}

std::string PartText(const PartResults& part) {
  const ReportTable table = ResultsTable(part);
  if (table.rows.empty()) return "";
  std::string title = part.outline.title;
  if (title.empty()) title = table.headings.back() == "gain" ? "Comparison" : "Results";
  std::string text = std::string(kRuleCharacters, '-') + "\n" + Paragraph("", title + ":");
  text += LayOutTable(table);
  if (const ReportTable queries = QueryTable(part.steps); !queries.rows.empty()) {
    text += "\nEach query:\n" + LayOutTable(queries);
  }
  if (const ReportTable published = PublishedTable(part); !published.rows.empty()) {
    text += "\nBeside the published figures:\n" + LayOutTable(published);
  }
  if (!part.outline.findings.empty()) {
    text += part.emulated ? "\nFindings, on emulated devices:\n" : "\nFindings:\n";
  }
  for (const Verdict& verdict : JudgeFindings(part)) {
    text += Paragraph(fmt::format("  {:<15}", verdict.Word()),
                      verdict.claim + " (" + verdict.evidence + "). " + verdict.explanation);
  }
  if (const std::optional<Purchase> purchase = ChoosePurchase(part)) {
    text += "\n" + LayOutTable(purchase->table) + "\n" + Paragraph("", purchase->answer);
  }
  return text;
}

}  // namespace

std::string FormatHeader(const Setup& setup, const StoreFlags& store, int64_t seed,
                         const std::string& workload_lines) {
  std::tm date = {};
  localtime_r(&setup.unix_time, &date);
  std::string text;
  const auto line = [&text](std::string_view label, const std::string& value) {
    text += fmt::format("{:<11} {}\n", label, value);
  };
  line("Warmstone:", fmt::format("version {}", WarmstoneVersion()));
  line("RocksDB:", "version " + RocksDbVersion());
  line("Date:", fmt::format("{:%a %b %e %H:%M:%S %Y}", date));
  line("CPU:", fmt::format("{} * {}", setup.machine.processors, setup.machine.cpu));
  text += workload_lines;
  line("Compression:", store.compression_type);
  line(store.memory > 0 ? "Memory:" : "DRAM cache:",
       FormatSize(store.memory > 0 ? store.memory : store.cache_size) +
           (setup.direct_reads ? ", direct reads" : ", and the page cache"));
  line("Seed:", std::to_string(seed));
  if (setup.assertions)
    text += "WARNING: Assertions are enabled; this build is slower than need be\n";
  return text;
}

std::string FormatConfiguration(const Configuration& configuration, const StoreFlags& store) {
  std::string text = fmt::format("{:-<48}\nConfig:     {}: {}\n", "", configuration.name,
                                 configuration.Description());
  if (configuration.has_flash() && configuration.peer == Peer::kNone) {
    FlashOptions flash = configuration.flash;
    flash.index_memory_bytes = PlanMemory(store, configuration).value_or({}).flash_index_bytes;
    text += fmt::format("Flash:      mode {}, admission {}, scans {}, index memory at most {}\n",
                        NameOf(flash.mode), NameOf(flash.admission), NameOf(flash.scans),
                        FormatSize(IndexMemoryBytes(flash)));
  }
  return text + "DB path: [" + EscapeForTerminal(store.db) + "]\n";
}

std::string FormatStep(const StepResult& step) {
  std::string text = ResultLine(step) + StorageLine(step);
  if (step.warm_up) text += WarmUpLine(*step.warm_up, step.emulated());
  if (!step.queries.empty()) text += LayOutTable(QueryTable({&step}));
  if (step.measurement.stopped_early) text += "  interrupted before its end\n";
  for (const std::string& caveat : Caveats(step)) text += "  " + caveat + "\n";
  return text;
}

std::string FormatHistogram(const RequestLatency& latency) {
  const LatencyHistogram& histogram = latency.histogram;
  const auto percentile = [&](double percent) { return histogram.PercentileMicroseconds(percent); };
  return fmt::format(
      "Microseconds per {}:\n"
      "Count: {} Average: {:.4f}  StdDev: {:.2f}\n"
      "Min: {:.0f}  Median: {:.4f}  Max: {:.0f}\n"
      "Percentiles: P50: {:.2f} P75: {:.2f} P99: {:.2f} P99.9: {:.2f} P99.99: {:.2f}\n"
      "{:-<54}\n{}\n",
      latency.kind, histogram.count(), histogram.MeanMicroseconds(),
      histogram.DeviationMicroseconds(), std::floor(histogram.MinMicroseconds()), percentile(50),
      std::ceil(histogram.MaxMicroseconds()), percentile(50), percentile(75), percentile(99),
      percentile(99.9), percentile(99.99), "", HistogramRows(histogram));
}

std::string FormatStatistics(const Statistics& statistics) {
  const DramStatistics& dram = statistics.dram;
  const DiskStatistics& disk = statistics.disk;
  const FlashStatistics& flash = statistics.flash;
  std::string text = "** Warmstone Stats, since the store was opened **\n";
  text += fmt::format("Requests: {} gets, {} writes\n", statistics.gets, statistics.writes);
  text += fmt::format("DRAM hits: {} rows, {} blocks\n", dram.row_hits, dram.block_hits);
  text += fmt::format("DRAM use: rows {}, blocks {}, table readers {}, write buffers {}\n",
                      FormatSize(dram.row_bytes), FormatSize(dram.block_bytes),
                      FormatSize(dram.table_reader_bytes), FormatSize(dram.write_buffer_bytes));
  text += fmt::format("Disk: {} reads of {}, {} writes of {}\n", disk.reads,
                      FormatSize(disk.bytes_read), disk.writes, FormatSize(disk.bytes_written));
  if (flash.devices == 0) return text + "Flash: none\n";

  text += fmt::format("Flash lookups: {} hits ({} rows), {} misses ({} bypassed)\n", flash.hits,
                      flash.row_hits, flash.misses, flash.bypassed);
  text += fmt::format("Flash inserts: {} admitted, {} dropped, {} evicted, {} reinserted\n",
                      flash.admitted, flash.dropped, flash.evicted, flash.reinserted);
  text += fmt::format("Flash refusals: {} by admission, {} by the budget, {} too large\n",
                      flash.refused_by_admission, flash.refused_by_budget, flash.refused_too_large);
  text += fmt::format("Flash I/O: {} read, {} written\n", FormatSize(flash.bytes_read),
                      FormatSize(flash.bytes_written));
  text += fmt::format("Flash contents: {} entries ({} rows), {} of {}\n", flash.entries, flash.rows,
                      FormatSize(flash.used_bytes), FormatSize(flash.capacity_bytes));
  text +=
      fmt::format("Flash DRAM: index {}, admission {}, buffers {}\n", FormatSize(flash.index_bytes),
                  FormatSize(flash.admission_bytes), FormatSize(flash.buffer_bytes));
  text += fmt::format("Flash health: {} of {} devices working, {} I/O errors, {} damaged entries\n",
                      flash.devices_working, flash.devices, flash.io_errors, flash.damaged_entries);
  if (flash.devices_loading > 0) {
    text += fmt::format("Flash index: still loading on {} of {} devices\n", flash.devices_loading,
                        flash.devices);
  }
  if (flash.refills_running > 0 || flash.refill_listed > 0) {
    text += fmt::format("Flash refill: {} of {} entries{}\n", flash.refilled, flash.refill_listed,
                        flash.refills_running > 0 ? " so far" : "");
  }
  if (flash.last_error.empty()) return text;
  return text + "Flash's last error: " + EscapeForTerminal(flash.last_error) + "\n";
}

std::string FormatComparison(const Results& results) {
  const Outline& outline = results.outline;
  std::string text;
  for (const PartResults& part : PartsOf(results)) text += PartText(part);
  if (text.empty()) return text;
  if (!outline.title.empty()) {
    text.insert(0, std::string(kRuleCharacters, '=') + "\n" + Paragraph("", outline.title) +
                       Paragraph("Study: ", outline.study));
  }
  if (!outline.notes.empty()) text += std::string(kRuleCharacters, '-') + "\nNotes:\n";
  for (const std::string& note : outline.notes) text += Paragraph("  - ", note);
  if (outline.quick) text += Paragraph("WARNING: ", kQuickWarning);
  return text;
}

}  // namespace warmstone
