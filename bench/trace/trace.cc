#include "bench/trace/trace.h"

#include <algorithm>
#include <filesystem>

#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {

std::string TraceSurvey::Description() const {
  const std::string count = std::to_string(requests);
  const std::string ids = "ids up to " + std::to_string(largest_id);
  switch (format) {
    case TraceFormat::kOracleGeneral: return count + " oracleGeneral requests for " + ids;
    case TraceFormat::kTwitter:
      return count + " Twitter requests (" + std::to_string(writes) + " writes)";
    case TraceFormat::kIds: break;
  }
  return count + " " + ids;
}

Result<std::shared_ptr<Trace>> Trace::Open(const std::string& path, uint64_t most_requests,
                                           bool is_survey) {
  Result<std::unique_ptr<ByteSource>> bytes = OpenBytes(path);
  if (!bytes.ok()) return AboutFile(path, bytes.status());
  const Result<std::string> head = Peek(*bytes, kOracleGeneralRecordBytes);
  if (!head.ok()) return AboutFile(path, head.status());
  if (IsOracleGeneral(*head)) {
    return std::make_shared<Trace>(NewOracleGeneralReader(path, *std::move(bytes)), most_requests);
  }
  Result<TextFile> file = TextFile::Open(path, *std::move(bytes));
  if (!file.ok()) return file.status();
  TraceWarner warn;
  if (is_survey || CanBeReadOnlyOnce(path)) {
    warn = [](std::string_view message) { PrintDiagnostic("warning", message); };
  }
  return std::make_shared<Trace>(NewTextTraceReader(*std::move(file), std::move(warn)),
                                 most_requests);
}

bool Trace::Next(TraceRequest& request) {
  const std::lock_guard lock(mutex_);
  if (ended_) return false;
  const Result<bool> read = reader_->Read(request);
  if (!read.value_or(false)) {
    status_ = read.status();
    ended_ = true;
    return false;
  }
  if (request.operation != TraceOperation::kGet) ++survey_.writes;
  survey_.largest_id = std::max(survey_.largest_id, request.id);
  ended_ = ++survey_.requests == most_requests_;
  return true;
}

Status Trace::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

TraceSurvey Trace::survey() const {
  const std::lock_guard lock(mutex_);
  TraceSurvey survey = survey_;
  survey.format = reader_->format();
  survey.headings_skipped = reader_->headings_skipped();
  return survey;
}

bool CanBeReadOnlyOnce(const std::string& path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdin" || std::filesystem::is_other(path, ignored);
}

Result<TraceSurvey> SurveyTrace(const std::string& path, uint64_t most_requests) {
  const Result<std::shared_ptr<Trace>> opened =
      Trace::Open(path, most_requests, /*is_survey=*/true);
  if (!opened.ok()) return opened.status();
  Trace& trace = **opened;
  TraceRequest request;
  while (!Interrupted() && trace.Next(request)) continue;
  WARMSTONE_RETURN_IF_ERROR(trace.status());
  return trace.survey();
}

}  // namespace warmstone
