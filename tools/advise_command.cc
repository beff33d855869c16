#include "tools/advise_command.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "cli/console.h"
#include "cli/report/formatting.h"
#include "cli/report/report_table.h"
#include "db/advisor/advise.h"
#include "db/metrics/saved_statistics.h"
#include "tools/json_output.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

std::string WholePercent(double share) { return fmt::format("{:.0f}%", share * 100); }

// Whether any would reach the disk without flash. An attached database has reads, but shows no
// Gets.
bool HasGets(const Advice& advice) { return advice.without_flash.disk_reads_per_get > 0; }
bool HasReads(const Advice& advice) { return advice.without_flash.miss_ratio > 0; }
bool HasScans(const Advice& advice) { return advice.without_flash.scan_miss_ratio > 0; }

ReportTable ForecastTable(const Advice& advice) {
  const bool has_cursors = advice.without_flash.cursor_disk_reads > 0;
  const bool has_scans = HasScans(advice);
  ReportTable table{.headings = {"Flash"}, .text_columns = 1};
  if (HasGets(advice)) table.headings.emplace_back("Disk reads per Get");
  if (HasReads(advice)) table.headings.emplace_back("Reads left");
  if (has_cursors) table.headings.emplace_back("Seeks' reads left");
  if (has_scans) table.headings.emplace_back("Scans left");
  table.headings.insert(table.headings.end(), {"Index DRAM", "Cost", "Of all-flash"});
  bool any_uncertain = false;
  const auto add = [&](const Forecast& forecast) {
    const std::string mark = forecast.uncertain ? "~" : "";
    any_uncertain = any_uncertain || forecast.uncertain;
    std::vector<std::string> cells = {forecast.flash_bytes == 0 ? "none"
                                                                : FormatSize(forecast.flash_bytes)};
    if (HasGets(advice))
      cells.push_back(fmt::format("{}{:.3f}", mark, forecast.disk_reads_per_get));
    if (HasReads(advice)) cells.push_back(mark + WholePercent(forecast.miss_ratio));
    if (has_cursors) cells.push_back(mark + WholePercent(forecast.cursor_miss_ratio));
    if (has_scans) cells.push_back(mark + WholePercent(forecast.scan_miss_ratio));
    cells.push_back(FormatSize(forecast.index_bytes));
    cells.push_back(FormatNumber(forecast.cost));
    cells.push_back(advice.all_flash_cost > 0 ? WholePercent(forecast.cost / advice.all_flash_cost)
                                              : "-");
    table.rows.push_back({std::move(cells)});
  };
  add(advice.without_flash);
  for (const Forecast& forecast : advice.forecasts) add(forecast);
  if (any_uncertain) table.notes.emplace_back("~ is a guess: the sample does not cover that size.");
  return table;
}

ReportTable WritesTable(const Advice& advice) {
  ReportTable table{.headings = {"Flash"}, .text_columns = 1};
  if (HasGets(advice)) table.headings.emplace_back("Bytes written per Get");
  table.headings.insert(table.headings.end(), {"Written per second", "Drive writes a day"});
  for (const Forecast& forecast : advice.forecasts) {
    const std::string mark = forecast.uncertain ? "~" : "";
    std::vector<std::string> cells = {FormatSize(forecast.flash_bytes)};
    if (HasGets(advice)) cells.push_back(mark + FormatNumber(forecast.flash_bytes_written_per_get));
    cells.push_back(mark +
                    FormatSize(static_cast<uint64_t>(forecast.flash_bytes_written_per_second)));
    cells.push_back(mark + FormatNumber(forecast.drive_writes_per_day));
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

std::string Recommendation(const Advice& advice) {
  const Forecast& best = advice.recommended;
  if (best.flash_bytes == 0) return "no flash.";
  const std::string scans = WholePercent(best.scan_miss_ratio);
  std::string left = HasReads(advice) ? WholePercent(best.miss_ratio) + " of the disk's reads"
                                      : scans + " of the disk's scans";
  if (HasReads(advice) && HasScans(advice)) left += " and " + scans + " of its scans";
  return fmt::format(
      "{} of flash, which leaves {}. With the disk and the index it costs {}, against {} for all "
      "the data on flash.",
      FormatSize(best.flash_bytes), left, FormatNumber(best.cost),
      FormatNumber(advice.all_flash_cost));
}

std::string AdviceText(const Advice& advice) {
  std::string text = fmt::format("{} of data; {} reads sampled", FormatSize(advice.data_bytes),
                                 advice.sampled_reads);
  text += advice.gets > 0 ? fmt::format(" during {} Gets.\n", advice.gets) : ".\n";
  if (advice.sampled_reads > 0) {
    text += "\n" + LayOutTable(ForecastTable(advice)) + "\n";
    text += LayOutTable(WritesTable(advice)) + "\n";
    text +=
        Paragraph(advice.reliable ? "Recommended: " : "A first guess: ", Recommendation(advice));
  }
  for (const std::string& note : advice.notes) text += Paragraph("Note: ", note);
  if (advice.tables.empty()) return text;

  ReportTable tables{.headings = {"Table", "Advice", "Size", "Share of reads",
                                  HasScans(advice) ? "Reads and scans left" : "Reads left"},
                     .text_columns = 2};
  for (const TableAdvice& table : advice.tables) {
    const std::string action(WordFor(table.action));
    tables.rows.push_back({{table.name, action, FormatSize(table.bytes),
                            WholePercent(table.read_share), WholePercent(table.miss_ratio)}});
    if (table.action == TableAction::kLeave) continue;
    tables.notes.push_back(fmt::format("{}, {}: {}", table.name, action, table.reason));
  }
  return text + "\n" + LayOutTable(tables);
}

class AdviseCommand final : public StoreCommand {
 public:
  AdviseCommand() : StoreCommand(Role::kReader) {}

  CommandHelp Help() const override {
    return {"advise", "DB", "Predict disk reads at other flash sizes, and advise on tables",
            "It works from the sample of its reads that the store saves as it runs, with or\n"
            "without flash. Prices are for each GiB, in any one currency.",
            "warmstone advise /data/orders --sizes=16G,64G,256G --price_flash=0.08"};
  }

 protected:
  void AddOwnFlags(FlagSet& flags) override {
    flags.Text("sizes", sizes_, "SIZE[,...]", "Flash sizes (default: a ladder up to the data's)");
    flags.Size("index_memory", options_.index_memory_bytes, {},
               "The most DRAM for the flash index; 0 for the store's own setting");
    flags.Real("price_disk", options_.prices.disk_per_gib, {}, "The price of a GiB of disk");
    flags.Real("price_flash", options_.prices.flash_per_gib, {}, "The price of a GiB of flash");
    flags.Real("price_dram", options_.prices.dram_per_gib, {}, "The price of a GiB of DRAM");
    flags.Bool("json", json_, "Print JSON");
  }

  Status TakeOperands(std::span<const std::string> /*operands*/) override {
    if (!sizes_.empty()) {
      for (const std::string_view text : Split(sizes_, ',')) {
        const Result<uint64_t> bytes = ParseSize(text);
        if (!bytes.ok()) return InvalidArgument("--sizes: " + bytes.status().message());
        options_.flash_sizes_bytes.push_back(*bytes);
      }
    }
    return CheckAdviceOptions(options_);
  }

  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(const Advice advice, Advise());
    if (json_) {
      PrintJson(AdviceJson(advice));
    } else {
      PrintOut(AdviceText(advice));
    }
    return {};
  }

 private:
  // The store knows its tables best. But an attached database may need its program's own code to
  // open, and a sample that several share must be set against the tables of all.
  Result<Advice> Advise() {
    const Result<SavedStatistics> saved = ReadSavedStatistics(directory());
    const bool attached = saved.ok() && saved->statistics.attached;
    if (!attached || saved->databases == 1) {
      const Result<Store> store = Open();
      if (store.ok()) return store->Advise(options_);
      if (!attached || store.not_found()) return store.status();
    }
    WARMSTONE_ASSIGN_OR_RETURN(const Sample sample, DecodeSample(saved->advisor_state));
    std::vector<TableFacts> tables;
    for (const TableStatistics& table : saved->statistics.tables) {
      tables.push_back({table.name, table.file_bytes});
    }
    Result<Advice> advice = AdviseFrom(sample, tables, options_);
    if (advice.ok() && saved->databases > 1) {
      advice->notes.push_back(
          fmt::format("This is for {} attached databases together.", saved->databases));
    }
    return advice;
  }

  AdviceOptions options_;
  std::string sizes_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewAdviseCommand() { return std::make_unique<AdviseCommand>(); }

}  // namespace warmstone
