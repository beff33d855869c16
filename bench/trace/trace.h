// Access traces: lists of ids, libCacheSim's oracleGeneral, and Twitter's cache traces.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "bench/trace/trace_reader.h"
#include "warmstone/status.h"

namespace warmstone {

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
  mutable std::mutex mutex_;
  const std::unique_ptr<TraceReader> reader_;
  const uint64_t most_requests_;
  TraceSurvey survey_;
  bool ended_ = false;
  Status status_;
};

// Whether `path` is a pipe or the like, whose contents are gone once they have been read.
bool CanBeReadOnlyOnce(const std::string& path);

// Reads a trace through, so that a bad line is found before the database is touched.
Result<TraceSurvey> SurveyTrace(const std::string& path, uint64_t most_requests);

}  // namespace warmstone
