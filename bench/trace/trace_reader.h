// The formats of access traces, each as a reader of requests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/byte_source.h"
#include "cli/text_file.h"
#include "warmstone/status.h"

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

inline constexpr size_t kOracleGeneralRecordBytes = 24;

// Whether a file that starts with `head` is in libCacheSim's oracleGeneral format. No text is.
bool IsOracleGeneral(std::string_view head);
std::unique_ptr<TraceReader> NewOracleGeneralReader(std::string path,
                                                    std::unique_ptr<ByteSource> bytes);

}  // namespace warmstone
