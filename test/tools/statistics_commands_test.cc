#include <filesystem>
#include <nlohmann/json.hpp>

#include "db/metrics/saved_statistics.h"
#include "test/support/catch.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"
#include "warmstone/store.h"

namespace warmstone {
namespace {

constexpr char kOddName[] = "<script>\"\x1b[2J\n\xff";

struct Observed {
  // The standard output after success, and the standard error otherwise.
  std::string Run(int exit_status, const std::string& command,
                  std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {WARMSTONE_TOOL_PATH, command, path});
    const ProgramResult result = RunProgram(flags);
    CAPTURE(flags, result.out, result.err);
    REQUIRE(result.exit_status == exit_status);
    return exit_status == 0 ? result.out : result.err;
  }

  nlohmann::json Facts(const std::string& command) const {
    return nlohmann::json::parse(Run(0, command, {"--json", "--endurance=600T"}));
  }

  // The large table is read the most, and the small one the most for its size.
  void RunWorkload() {
    options.dram_cache_bytes = 0;
    options.compression = Compression::kNone;
    options.flash.devices = {{scratch / "flash", 8 * kMiB}};
    Store store = Unwrap(Store::Open(path, options));
    const Table large = Unwrap(store.CreateTable("large"));
    const Table small = Unwrap(store.CreateTable(kOddName));
    for (int i = 0; i < 2000; ++i) REQUIRE_OK(large.Put(std::to_string(i), std::string(200, 'v')));
    REQUIRE_OK(small.Put("key", "value"));
    REQUIRE_OK(store.Flush());
    for (int i = 0; i < 300; ++i) REQUIRE_OK(large.Get(std::to_string(i)));
    for (int i = 0; i < 100; ++i) REQUIRE_OK(small.Get("key"));
  }

  ScratchDirectory scratch;
  std::string path = scratch / "a <b>db";
  Options options;
};

TEST_CASE_METHOD(Observed, "stats and report show what the writer saved") {
  RunWorkload();
  const nlohmann::json stats = Facts("stats");
  CHECK(stats.at("gets") == 400);
  CHECK(stats.at("saved_at_close") == true);
  CHECK(stats.at("writer_running") == false);
  CHECK(stats.at("tables").at(2).at("gets") == 300);
  CHECK(stats.at("flash").at("by_device").at(0).at("life_years") > 0);
  CHECK_CONTAINS(Run(0, "stats", {"--prometheus"}), "<b>db\",table=\"large\"} 300\n");

  const nlohmann::json report = Facts("report");
  CHECK(report.at("tables_by_physical_reads").at(0).at("name") == "large");
  CHECK(report.at("tables_by_reads_per_byte").at(1).at("name") == "large");
  double shares = 0;
  for (const nlohmann::json& use : report.at("time")) shares += use.at("share").get<double>();
  CHECK(report.at("time").size() == 5);
  CHECK(shares == Approx(1));

  const Store writer = Unwrap(Store::Open(path, options));
  CHECK(Facts("stats").at("writer_running") == true);
  CHECK_CONTAINS(Run(0, "report"), "running");
}

TEST_CASE_METHOD(Observed, "names stay text in a terminal and on the page") {
  RunWorkload();
  const std::string page_path = scratch / "report.html";
  for (const std::string& text : {Run(0, "stats"), Run(0, "report", {"--html=" + page_path})}) {
    CHECK_CONTAINS(text, R"(<script>"\x1b[2J\x0a\xff)");
    CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
  }
  const std::string page = ReadWholeFile(page_path);
  CHECK_CONTAINS(page, "&lt;script&gt;&quot;");
  CHECK(page.find("<script") == std::string::npos);
  CHECK(page.find("<b>db") == std::string::npos);
}

TEST_CASE_METHOD(Observed, "with nothing saved, they show the tables and claim no counts") {
  options.record_workload = false;
  RunWorkload();
  const nlohmann::json stats = Facts("stats");
  CHECK(stats.at("saved") == false);
  CHECK_FALSE(stats.contains("gets"));
  CHECK(stats.at("tables").at(2).at("file_bytes") > 400'000);
  CHECK_CONTAINS(Run(0, "report"), "No statistics have been saved");
  CHECK_CONTAINS(Run(0, "stats"), "large");
  CHECK(Run(0, "stats", {"--prometheus"}).find("gets") == std::string::npos);
  CHECK_FALSE(HasSavedStatistics(path));
}

TEST_CASE_METHOD(Observed, "stats and report name what is wrong") {
  CHECK_CONTAINS(Run(1, "stats"), "there is no store");
  CHECK_FALSE(std::filesystem::exists(path));
  CHECK_CONTAINS(Run(2, "stats", {"--json", "--prometheus"}), "not both");
  CHECK_CONTAINS(Run(2, "report", {"--html="}), "--html");
  RunWorkload();
  CHECK_CONTAINS(Run(1, "report", {"--html=" + scratch / "missing/report.html"}), "missing");
  std::filesystem::resize_file(path + "/" + kStatisticsFile, 100);
  CHECK_CONTAINS(Run(1, "stats"), "WARMSTONE.statistics: damaged");
}

}  // namespace
}  // namespace warmstone
