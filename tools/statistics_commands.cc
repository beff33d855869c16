#include "tools/statistics_commands.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/console.h"
#include "cli/report/output_file.h"
#include "tools/stats/listing.h"
#include "tools/stats/wait_report.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

class ObservingCommand : public StoreCommand {
 public:
  ObservingCommand() : StoreCommand(Role::kReader) {}

 protected:
  void AddOwnFlags(FlagSet& flags) override {
    flags.Size("endurance", endurance_bytes_, {},
               "What each flash device is rated to write in its life, such as 600T");
    flags.Bool("json", json_, "Print JSON");
  }

  // Opens the store only if nothing was saved, so that watching a live one costs it no I/O.
  Result<Observation> Observe() {
    Observation observation{.directory = CanonicalPath(directory()),
                            .writer_running = HasRunningWriter(directory()),
                            .endurance_bytes = endurance_bytes_};
    std::error_code unknown;
    if (std::filesystem::exists(directory() + "/CURRENT", unknown)) {
      Result<SavedStatistics> saved = ReadSavedStatistics(directory());
      if (saved.ok()) {
        const uint64_t then = saved->saved_unix_milliseconds;
        observation.age_seconds =
            static_cast<double>(std::max(UnixMilliseconds(), then) - then) / 1000;
        observation.saved = true;
        observation.figures = *std::move(saved);
        return observation;
      }
      if (saved.status().code() == StatusCode::kCorruption) {
        return Status(StatusCode::kCorruption,
                      saved.status().message() +
                          "; no data depends on it: delete it, or let a writer replace it");
      }
      if (!saved.not_found()) return saved.status();
    }
    WARMSTONE_ASSIGN_OR_RETURN(const Store store, Open());
    observation.figures.statistics.tables = store.GetStatistics().tables;
    return observation;
  }

  bool json() const { return json_; }

 private:
  uint64_t endurance_bytes_ = 0;
  bool json_ = false;
};

class StatsCommand final : public ObservingCommand {
 public:
  CommandHelp Help() const override {
    return {"stats", "DB", "Show the counters of the store and of each table",
            "A writer saves its statistics every few seconds, and as it closes. This shows the\n"
            "latest, and how old they are. Counts run from when that writer opened the store.",
            "warmstone stats /data/db --endurance=600T"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    ObservingCommand::AddOwnFlags(flags);
    flags.Bool("prometheus", prometheus_, "Print Prometheus text");
  }

  Status TakeOperands(std::span<const std::string> /*operands*/) override {
    return json() && prometheus_ ? InvalidArgument("give --json or --prometheus, not both")
                                 : Status();
  }

  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(const Observation observation, Observe());
    if (json()) {
      PrintJson(ListingJson(observation));
    } else {
      PrintOut(prometheus_ ? ListingPrometheus(observation) : ListingText(observation));
    }
    return {};
  }

  bool prometheus_ = false;
};

class ReportCommand final : public ObservingCommand {
 public:
  CommandHelp Help() const override {
    return {"report", "DB", "Show where the time went, and the most-read tables",
            "Divides the writer's time into CPU, disk reads, flash reads, log syncs and write\n"
            "stalls, and ranks the tables by physical reads and by reads per byte. It uses the\n"
            "statistics that a writer saves every few seconds, and as it closes.",
            "warmstone report /data/db --html=report.html"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    ObservingCommand::AddOwnFlags(flags);
    flags.Text("html", html_path_, "FILE", "Also write the report as one self-contained page");
  }

  Status TakeOperands(std::span<const std::string> /*operands*/) override {
    if (!given("html")) return {};
    return html_path_.empty() ? InvalidArgument("--html needs a file's name")
                              : CheckNotStoreFile(html_path_);
  }

  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(const Observation observation, Observe());
    if (!html_path_.empty()) {
      WARMSTONE_RETURN_IF_ERROR(ReplaceFile(html_path_, WaitReportHtml(observation)));
    }
    if (json()) {
      PrintJson(WaitReportJson(observation));
    } else {
      PrintOut(WaitReportText(observation));
    }
    return {};
  }

  std::string html_path_;
};

}  // namespace

std::unique_ptr<Command> NewStatsCommand() { return std::make_unique<StatsCommand>(); }
std::unique_ptr<Command> NewReportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace warmstone
