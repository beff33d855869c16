#include "bench/trace/trace.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "cli/byte_source.h"
#include "cli/console.h"
#include "util/coding.h"
#include "util/errors.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

// libCacheSim's oracleGeneral has packed little-endian records: a 32-bit time, a 64-bit id, a
// 32-bit size, and the 64-bit number of the object's next request.
constexpr size_t kOracleGeneralRecordBytes = 24;
constexpr size_t kIdOffset = 4;
constexpr size_t kSizeOffset = 12;
constexpr size_t kNextRequestOffset = 16;

// The format has no signature. But this field ends in two zero bytes or is nearly all ones, which
// neither UTF-8 nor UTF-16 can be, and other binary data seldom is for long.
bool HasPlausibleNextRequest(const char* record) {
  const auto next = LoadFixed<int64_t>(record + kNextRequestOffset);
  return (next >= -1 && next < int64_t{1} << 48) || next == std::numeric_limits<int64_t>::max();
}

class OracleGeneralReader final : public TraceReader {
 public:
  OracleGeneralReader(std::string path, std::unique_ptr<ByteSource> bytes)
      : path_(std::move(path)), bytes_(std::move(bytes)) {}

  Result<bool> Read(TraceRequest& request) override {
    ++record_number_;
    while (buffer_.size() - position_ < kOracleGeneralRecordBytes) {
      buffer_.erase(0, std::exchange(position_, 0));
      const size_t before = buffer_.size();
      if (const Status read = bytes_->AppendTo(buffer_); !read.ok()) return AboutRecord(read);
      if (buffer_.empty()) return false;
      if (buffer_.size() == before) return Invalid("the file ends within it");
    }
    const char* record = &buffer_[position_];
    position_ += kOracleGeneralRecordBytes;
    if (!HasPlausibleNextRequest(record)) return Invalid("damaged, or of another format");
    request = {.id = LoadFixed<uint64_t>(record + kIdOffset),
               .value_bytes = LoadFixed<uint32_t>(record + kSizeOffset)};
    if (*request.value_bytes > kMaxValueBytes) return Invalid("a value is at most 1 GiB");
    return true;
  }

  TraceFormat format() const override { return TraceFormat::kOracleGeneral; }

 private:
  Status AboutRecord(const Status& problem) const {
    return AboutFile(
        path_, {problem.code(), "oracleGeneral record " + std::to_string(record_number_) + ": " +
                                    problem.message()});
  }
  Status Invalid(std::string problem) const {
    return AboutRecord(InvalidArgument(std::move(problem)));
  }

  const std::string path_;
  const std::unique_ptr<ByteSource> bytes_;
  std::string buffer_;
  size_t position_ = 0;
  uint64_t record_number_ = 0;
};

}  // namespace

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
  if (head->size() >= kOracleGeneralRecordBytes && HasPlausibleNextRequest(head->data())) {
    return std::make_shared<Trace>(std::make_unique<OracleGeneralReader>(path, *std::move(bytes)),
                                   most_requests);
  }
  WARMSTONE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(path, *std::move(bytes)));
  TraceWarner warn;
  if (is_survey || CanBeReadOnlyOnce(path)) {
    warn = [](std::string_view message) { PrintDiagnostic("warning", message); };
  }
  return std::make_shared<Trace>(NewTextTraceReader(std::move(file), std::move(warn)),
                                 most_requests);
}

bool Trace::Next(TraceRequest& request) {
  const MutexLock lock(mutex_);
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
  const MutexLock lock(mutex_);
  return status_;
}

TraceSurvey Trace::survey() const {
  const MutexLock lock(mutex_);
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
  WARMSTONE_ASSIGN_OR_RETURN(const auto trace,
                             Trace::Open(path, most_requests, /*is_survey=*/true));
  TraceRequest request;
  while (!Interrupted() && trace->Next(request)) continue;
  WARMSTONE_RETURN_IF_ERROR(trace->status());
  return trace->survey();
}

}  // namespace warmstone
