// Packed little-endian records: a 32-bit time, a 64-bit id, a 32-bit size, and the 64-bit number of
// the object's next request.
#include <limits>
#include <utility>

#include "bench/trace/trace_reader.h"
#include "util/coding.h"
#include "util/errors.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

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

bool IsOracleGeneral(std::string_view head) {
  return head.size() >= kOracleGeneralRecordBytes && HasPlausibleNextRequest(head.data());
}

std::unique_ptr<TraceReader> NewOracleGeneralReader(std::string path,
                                                    std::unique_ptr<ByteSource> bytes) {
  return std::make_unique<OracleGeneralReader>(std::move(path), std::move(bytes));
}

}  // namespace warmstone
