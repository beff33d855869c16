// Access traces: lists of ids, libCacheSim's oracleGeneral, and Twitter's cache traces.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "cli/text_file.h"
#include "util/mutex.h"

namespace warmstone {

enum class TraceFormat { kIds, kOracleGeneral, kTwitter };

enum class TraceOperation {
  kGet,
  kPut,
  kPutIfAbsent,
  kPutIfPresent,
  kAppend,  // To an object that is present.
  kDelete,
};

struct TraceRequest {
  TraceOperation operation = TraceOperation::kGet;
  uint64_t id = 0;
  std::string key;  // Unless it is empty, it names the object in place of `id`.
  // None if the trace does not say, or the request found no object when it was recorded.
  std::optional<uint64_t> value_bytes;
};

// One thread at a time.
class TraceReader {
 public:
  virtual ~TraceReader() = default;

  // False at the end. An error names the file, and the line or the record.
  virtual Result<bool> Read(TraceRequest& request) = 0;
  // Known once a request has been read.
  virtual TraceFormat format() const = 0;
  virtual int headings_skipped() const { return 0; }
};

// Hears of each title that is passed over, with its file and line. It may be null.
using TraceWarner = std::function<void(std::string_view message)>;

// CSV with one decimal id a line, with a header that names the column of ids, or with Twitter's
// seven columns: the first request decides. It skips empty rows, '#' comments and leading titles.
std::unique_ptr<TraceReader> NewTextTraceReader(TextFile file, TraceWarner warn);

struct TraceSurvey {
  TraceFormat format = TraceFormat::kIds;
  uint64_t requests = 0;
  uint64_t writes = 0;
  uint64_t largest_id = 0;
  int headings_skipped = 0;

  // Such as "914145 ids up to 186879".
  std::string Description() const;
};

// Hands out each request of a trace once, in order, reading as it goes. Safe from many threads.
class Trace {
 public:
  // The contents tell the format, and may be compressed. A `most_requests` of 0 means all.
  // Skipped titles get a warning from a survey, and from the one pass over a pipe.
  static Result<std::shared_ptr<Trace>> Open(const std::string& path, uint64_t most_requests,
                                             bool is_survey = false);

  Trace(std::unique_ptr<TraceReader> reader, uint64_t most_requests)
      : reader_(std::move(reader)), most_requests_(most_requests) {}

  // False at the end and after an error; status() tells which. An empty trace is an error.
  bool Next(TraceRequest& request);
  Status status() const;
  // Of the requests so far.
  TraceSurvey survey() const;

 private:
  mutable Mutex mutex_;
  const std::unique_ptr<TraceReader> reader_;
  const uint64_t most_requests_;
  TraceSurvey survey_ GUARDED_BY(mutex_);
  bool ended_ GUARDED_BY(mutex_) = false;
  Status status_ GUARDED_BY(mutex_);
};

// Whether `path` is a pipe or the like, whose contents are gone once they have been read.
bool CanBeReadOnlyOnce(const std::string& path);

// Reads a trace through, so that a bad line is found before the database is touched.
Result<TraceSurvey> SurveyTrace(const std::string& path, uint64_t most_requests);

}  // namespace warmstone
