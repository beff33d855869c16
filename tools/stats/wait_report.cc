#include "tools/stats/wait_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "cli/report/formatting.h"
#include "cli/report/html_page.h"
#include "util/text.h"
#include "util/units.h"
#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

constexpr size_t kMostRankedTables = 20;

struct TimeUse {
  std::string_view key;
  std::string_view title;
  uint64_t nanoseconds = 0;
  std::string_view remedy;  // For when it is the largest.
};

struct ReportSection {
  std::string title;
  ReportTable table;
  // On a page, a bar of this length, from 0 to 1, goes in each row's last cell.
  std::vector<double> bars{};
};

double RatioOf(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// The largest first.
std::vector<TimeUse> TimeUses(const Statistics& all) {
  const WaitStatistics& waits = all.waits;
  std::vector<TimeUse> uses = {
      {"cpu", "CPU", waits.cpu_nanoseconds, "Faster storage would gain less than faster code."},
      {"disk_reads", "Disk reads", waits.disk_read_nanoseconds,
       "`warmstone advise` says how many of them flash would save."},
      {"flash_reads", "Flash reads", waits.flash_read_nanoseconds,
       "More DRAM or faster flash would shorten them."},
      {"log_syncs", "Log syncs", waits.log_sync_nanoseconds,
       "Larger batches, or the log on a faster device, would shorten them."},
  };
  if (!all.attached) {
    uses.push_back({"write_stalls", "Write stalls", waits.write_stall_nanoseconds,
                    "Compaction is not keeping up with the writes."});
  }
  std::ranges::stable_sort(uses, std::greater(), &TimeUse::nanoseconds);
  return uses;
}

uint64_t TotalTime(const std::vector<TimeUse>& uses) {
  uint64_t total = 0;
  for (const TimeUse& use : uses) total += use.nanoseconds;
  return total;
}

// Those that DRAM did not serve.
uint64_t PhysicalReads(const TableStatistics& table) { return table.flash_hits + table.disk_reads; }

double ReadsPerByte(const TableStatistics& table) {
  return RatioOf(PhysicalReads(table), table.file_bytes);
}

uint64_t AllPhysicalReads(const Statistics& all) {
  uint64_t reads = 0;
  for (const TableStatistics& table : all.tables) reads += PhysicalReads(table);
  return reads;
}

template <typename Measure>
std::vector<TableStatistics> Ranked(std::vector<TableStatistics> tables, Measure measure) {
  std::ranges::stable_sort(tables, std::greater(), measure);
  return tables;
}

ReportSection TimeSection(const Statistics& all) {
  ReportSection section{"Where the time went",
                        {.headings = {"spent in", "time", "share"}, .text_columns = 1}};
  const std::vector<TimeUse> uses = TimeUses(all);
  const uint64_t total = TotalTime(uses);
  for (const TimeUse& use : uses) {
    section.table.rows.push_back({{std::string(use.title), FormatTime(use.nanoseconds),
                                   FormatShare(use.nanoseconds, total)}});
    section.bars.push_back(RatioOf(use.nanoseconds, total));
  }
  section.table.notes = {
      fmt::format("{} took the most. {}", uses.front().title, uses.front().remedy),
      "Times are summed over threads. CPU is the whole process's, and overlaps with reads that the "
      "page cache served. Compaction and other background work spent a further " +
          FormatTime(all.waits.background_read_nanoseconds) + " in disk reads."};
  return section;
}

ReportSection ServedSection(const Statistics& all) {
  ReportSection section{"What served the Gets",
                        {.headings = {"served by", "Gets", "share"}, .text_columns = 1}};
  const auto add = [&](const char* title, uint64_t gets) {
    section.table.rows.push_back({{title, FormatCount(gets), FormatShare(gets, all.gets)}});
    section.bars.push_back(RatioOf(gets, all.gets));
  };
  if (all.gets == 0) return section;
  add("DRAM", all.served.by_dram);
  add("Flash", all.served.by_flash);
  add("Disk", all.served.by_disk);
  if (all.served.failed > 0) add("Failed", all.served.failed);
  return section;
}

void KeepTheTop(ReportSection& section) {
  const size_t count = section.table.rows.size();
  if (count <= kMostRankedTables) return;
  section.table.rows.resize(kMostRankedTables);
  section.table.notes.push_back(
      fmt::format("The first {} of {} tables; --json has all.", kMostRankedTables, count));
}

ReportSection PhysicalReadsSection(const Statistics& all) {
  ReportSection section{
      "Tables by physical reads",
      {.headings = {"table", "size", "from flash", "from disk", "disk time", "reads", "share"},
       .text_columns = 1,
       .notes = {all.flash_by_table
                     ? "A physical read is one for a Get or a cursor that DRAM did not serve."
                     : "Only disk reads count: mode=victim cannot tell whose a flash hit is."}}};
  const uint64_t total = AllPhysicalReads(all);
  for (const TableStatistics& table : Ranked(all.tables, PhysicalReads)) {
    const uint64_t reads = PhysicalReads(table);
    section.table.rows.push_back(
        {{table.name, FormatSize(table.file_bytes),
          all.flash_by_table ? FormatCount(table.flash_hits) : "-", FormatCount(table.disk_reads),
          FormatTime(table.disk_read_nanoseconds), FormatCount(reads), FormatShare(reads, total)}});
    section.bars.push_back(RatioOf(reads, total));
  }
  KeepTheTop(section);
  return section;
}

ReportSection ReadsPerByteSection(const Statistics& all) {
  ReportSection section{
      "Tables by reads per byte",
      {.headings = {"table", "size", "size so far", "reads so far", "reads per MiB"},
       .text_columns = 1,
       .notes = {"Flash does the most good from the top down: with room for the size so far, it "
                 "could serve the reads so far."}}};
  const uint64_t total = AllPhysicalReads(all);
  const std::vector<TableStatistics> tables = Ranked(all.tables, ReadsPerByte);
  uint64_t bytes = 0;
  uint64_t reads = 0;
  for (const TableStatistics& table : tables) {
    bytes += table.file_bytes;
    reads += PhysicalReads(table);
    const double density = ReadsPerByte(table);
    section.table.rows.push_back(
        {{table.name, FormatSize(table.file_bytes), FormatSize(bytes), FormatShare(reads, total),
          table.file_bytes > 0 ? FormatNumber(density * static_cast<double>(kMiB)) : "-"}});
    section.bars.push_back(density > 0 ? density / ReadsPerByte(tables.front()) : 0);
  }
  KeepTheTop(section);
  return section;
}

std::vector<ReportSection> ReportSections(const Observation& observation) {
  if (!observation.saved) return {{"Tables", TableSizes(observation)}};
  const Statistics& all = observation.statistics();
  std::vector<ReportSection> sections = {TimeSection(all),
                                         ServedSection(all),
                                         PhysicalReadsSection(all),
                                         ReadsPerByteSection(all),
                                         {"Latencies", LatencyTable(observation)},
                                         {"Flash wear", DeviceTable(observation)}};
  std::erase_if(sections, [](const ReportSection& section) { return section.table.rows.empty(); });
  return sections;
}

Json RankingJson(const std::vector<TableStatistics>& tables, const Statistics& all) {
  Json ranking = Json::array();
  for (const TableStatistics& table : tables) {
    Json facts = {{"name", table.name},
                  {"file_bytes", table.file_bytes},
                  {"physical_reads", PhysicalReads(table)},
                  {"disk_reads", table.disk_reads}};
    if (all.flash_by_table) facts["flash_hits"] = table.flash_hits;
    facts["reads_per_byte"] = table.file_bytes > 0 ? Json(ReadsPerByte(table)) : Json();
    ranking.push_back(std::move(facts));
  }
  return ranking;
}

}  // namespace

std::string WaitReportText(const Observation& observation) {
  std::string text = "Report on " + EscapeForTerminal(observation.directory) + "\n";
  for (const std::string& sentence : DescribeSource(observation)) text += Paragraph("", sentence);
  for (const ReportSection& section : ReportSections(observation)) {
    text += "\n" + section.title + ":\n" + LayOutTable(section.table);
  }
  return text;
}

std::string WaitReportHtml(const Observation& observation) {
  constexpr double kLongestBarPixels = 160;
  std::string html =
      Element("p", "warmstone report", "muted") + Element("h1", observation.directory);
  for (const std::string& sentence : DescribeSource(observation)) html += Element("p", sentence);
  for (const ReportSection& section : ReportSections(observation)) {
    const auto bar = [&section](size_t row, size_t column) -> std::string {
      if (section.bars.empty() || column + 1 < section.table.headings.size()) return "";
      return fmt::format(R"(<span class="bar" style="width:{:.0f}px"></span>)",
                         std::min(section.bars[row], 1.0) * kLongestBarPixels);
    };
    html += Element("h2", section.title) +
            TableHtml(section.table, section.bars.empty() ? "" : "bars", bar);
  }
  return HtmlPage("Report on " + observation.directory, html);
}

Json WaitReportJson(const Observation& observation) {
  const Statistics& all = observation.statistics();
  Json report = SourceJson(observation);
  if (!observation.saved) return report;
  const std::vector<TimeUse> uses = TimeUses(all);
  report["uptime_seconds"] = static_cast<double>(all.uptime_nanoseconds) / 1e9;
  for (const TimeUse& use : uses) {
    report["time"][std::string(use.key)] = {{"seconds", static_cast<double>(use.nanoseconds) / 1e9},
                                            {"share", RatioOf(use.nanoseconds, TotalTime(uses))}};
  }
  report["background_read_seconds"] =
      static_cast<double>(all.waits.background_read_nanoseconds) / 1e9;
  report["tables_by_physical_reads"] = RankingJson(Ranked(all.tables, PhysicalReads), all);
  report["tables_by_reads_per_byte"] = RankingJson(Ranked(all.tables, ReadsPerByte), all);
  report["flash_devices"] = DevicesJson(all, observation.endurance_bytes);
  return report;
}

}  // namespace warmstone
