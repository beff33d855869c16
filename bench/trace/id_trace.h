// Access traces of one decimal id a line.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cli/text_file.h"
#include "warmstone/status.h"

namespace warmstone {

// Hands out each id of a trace once, in order, reading as it goes. Beyond what TextFile forgives,
// it skips '#' comments and leading title or header lines, and takes an id in quotes, beside empty
// columns, or from the column headed "id" or "key". Safe from many threads.
class IdTrace {
 public:
  // A `most_ids` of 0 means all.
  IdTrace(TextFile file, uint64_t most_ids) : file_(std::move(file)), most_ids_(most_ids) {}

  // None at the end and after an error; status() tells which. A trace without ids is an error.
  std::optional<uint64_t> Next();
  Status status() const;
  int headings_skipped() const;

 private:
  std::optional<uint64_t> ReadId();
  void FindIdColumn(std::string_view heading);
  std::string_view IdCell(std::string_view line) const;

  mutable std::mutex mutex_;
  TextFile file_;
  const uint64_t most_ids_;
  uint64_t count_ = 0;
  int headings_ = 0;
  std::optional<size_t> column_;  // None unless the last heading named it.
  size_t columns_ = 0;
  char separator_ = ',';
  bool ended_ = false;
  Status status_;
};

struct TraceSurvey {
  uint64_t ids = 0;
  uint64_t largest_id = 0;
  int headings_skipped = 0;
};

// Whether `path` is a pipe or the like, whose contents are gone once they have been read.
bool CanBeReadOnlyOnce(const std::string& path);

// Reads a trace through, so that a bad line is found before the database is touched.
Result<TraceSurvey> SurveyTrace(const std::string& path, uint64_t most_ids);

}  // namespace warmstone
