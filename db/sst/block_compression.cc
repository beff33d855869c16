#include "db/sst/block_compression.h"

#include <zstd.h>

#include <utility>

#include "util/coding.h"

namespace warmstone {
namespace {

// Snappy and LZ4 both alternate between literal bytes and copies of earlier output.
class LzOutput {
 public:
  explicit LzOutput(size_t bytes) : wanted_bytes_(bytes) { out_.reserve(bytes); }

  bool Append(std::string_view literal) {
    if (literal.size() > wanted_bytes_ - out_.size()) return false;
    out_ += literal;
    return true;
  }

  bool Copy(size_t distance, size_t bytes) {
    if (distance == 0 || distance > out_.size() || bytes > wanted_bytes_ - out_.size())
      return false;
    // A copy may run into its own output.
    for (; bytes > 0; --bytes) out_.push_back(out_[out_.size() - distance]);
    return true;
  }

  std::optional<std::string> Finish(const ByteReader& input) && {
    if (!input.ok() || out_.size() != wanted_bytes_) return std::nullopt;
    return std::move(out_);
  }

 private:
  const size_t wanted_bytes_;
  std::string out_;
};

bool TakeSnappyElement(ByteReader& input, LzOutput& out) {
  constexpr size_t kLongestLengthInTag = 59;
  const auto tag = input.Fixed<uint8_t>();
  size_t length = tag >> 2;
  switch (tag & 3) {
    case 1: return out.Copy((length >> 3 << 8) + input.Fixed<uint8_t>(), (length & 7) + 4);
    case 2: return out.Copy(input.Fixed<uint16_t>(), length + 1);
    case 3: return out.Copy(input.Fixed<uint32_t>(), length + 1);
    default: break;
  }
  if (length > kLongestLengthInTag) {
    const size_t length_bytes = std::exchange(length, 0) - kLongestLengthInTag;
    for (size_t i = 0; i < length_bytes; ++i) length |= size_t{input.Fixed<uint8_t>()} << (8 * i);
  }
  return out.Append(input.Bytes(length + 1));
}

size_t TakeLz4Length(ByteReader& input, size_t length) {
  for (bool goes_on = length == 15; goes_on;) {
    const auto more = input.Fixed<uint8_t>();
    length += more;
    goes_on = more == 255;
  }
  return length;
}

bool TakeLz4Sequence(ByteReader& input, LzOutput& out) {
  const auto token = input.Fixed<uint8_t>();
  if (!out.Append(input.Bytes(TakeLz4Length(input, token >> 4)))) return false;
  if (input.rest().empty()) return true;  // The last has no copy.
  const auto distance = input.Fixed<uint16_t>();
  return out.Copy(distance, TakeLz4Length(input, token & 15) + 4);
}

std::optional<std::string> DecodeLz(ByteReader input, size_t bytes,
                                    bool (*take)(ByteReader&, LzOutput&)) {
  LzOutput out(bytes);
  while (!input.rest().empty()) {
    if (!take(input, out)) return std::nullopt;
  }
  return std::move(out).Finish(input);
}

std::optional<std::string> DecodeZstd(std::string_view frame, size_t bytes) {
  std::string out(bytes, '\0');
  if (ZSTD_decompress(out.data(), bytes, frame.data(), frame.size()) != bytes) return std::nullopt;
  return out;
}

}  // namespace

std::optional<std::string> DecompressBlock(BlockCompression compression, std::string_view stored,
                                           size_t most_bytes) {
  using enum BlockCompression;
  ByteReader input(stored);
  // Snappy's own format begins with the size, and RocksDB puts it before the others.
  const uint64_t bytes = compression == kNone ? stored.size() : input.Varint();
  if (!input.ok() || bytes > most_bytes) return std::nullopt;
  switch (compression) {
    case kNone: return std::string(stored);
    case kSnappy: return DecodeLz(input, bytes, TakeSnappyElement);
    case kLz4:
    case kLz4Hc: return DecodeLz(input, bytes, TakeLz4Sequence);
    case kZstd: return DecodeZstd(input.rest(), bytes);
  }
  return std::nullopt;
}

}  // namespace warmstone
