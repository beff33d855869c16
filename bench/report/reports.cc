#include "bench/report/reports.h"

#include <filesystem>
#include <set>
#include <utility>

#include "bench/report/charts/chart.h"
#include "cli/report/output_file.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// "Response time, p99" becomes "response-time-p99".
std::string FileNamePart(std::string_view title) {
  constexpr size_t kMostBytes = 60;
  std::string name;
  for (const char byte : ToLowerAscii(title.substr(0, kMostBytes))) {
    const bool plain = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
    if (plain || (!name.empty() && name.back() != '-')) name += plain ? byte : '-';
  }
  if (name.ends_with('-')) name.pop_back();
  return name;
}

Status WriteCharts(const Results& results, const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directory(directory, error);
  if (error) return ErrnoStatus(directory, error.value());
  const std::string& experiment = results.outline.experiment;
  std::multiset<std::string> names;
  for (const PartResults& part : PartsOf(results)) {
    std::string prefix = experiment.empty() ? "" : experiment + "-";
    if (results.outline.parts.size() > 1) prefix += std::to_string(part.index + 1) + "-";
    for (Plot& plot : PlotsOf(part)) {
      std::string name = prefix + FileNamePart(plot.title);
      const size_t turn = names.count(*names.insert(name));
      if (turn > 1) name += "-" + std::to_string(turn);
      // On its own, a chart lacks the heading that the page has above it.
      plot.context = part.outline.title;
      WARMSTONE_RETURN_IF_ERROR(ReplaceFile(directory / (name + ".svg"), FormatSvg(plot)));
    }
  }
  return {};
}

}  // namespace

Status CheckReportFiles(const ReportFiles& files) {
  for (const std::string* path : {&files.json, &files.csv, &files.html}) {
    if (!path->empty()) WARMSTONE_RETURN_IF_ERROR(CheckWritable(*path));
  }
  if (files.charts_dir.empty()) return {};
  const std::filesystem::path inside = std::filesystem::path(files.charts_dir) / "chart.svg";
  std::error_code ignored;
  const bool exists = std::filesystem::exists(inside.parent_path(), ignored);
  return CheckWritable(exists ? inside : inside.parent_path());
}

Status WriteReports(const Results& results, const ReportFiles& files) {
  Status first_failure;
  const auto note = [&first_failure](Status status) {
    if (first_failure.ok()) first_failure = std::move(status);
  };
  if (!files.json.empty()) note(ReplaceFile(files.json, FormatJson(results)));
  if (!files.csv.empty()) note(ReplaceFile(files.csv, FormatCsv(results)));
  if (!files.html.empty()) note(ReplaceFile(files.html, FormatHtml(results)));
  if (!files.charts_dir.empty()) note(WriteCharts(results, files.charts_dir));
  return first_failure;
}

}  // namespace warmstone
