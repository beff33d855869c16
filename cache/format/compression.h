// One value at a time through zstd. Safe from many threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

// False, with `compressed` unspecified, unless that saves a sixteenth or more.
bool CompressValue(std::string_view value, std::string& compressed);
// False if `compressed` is not what CompressValue() makes. It may lie within `value`.
bool DecompressValue(std::string_view compressed, std::string& value);

// What is kept of a zstd frame with one block. The caller stores which.
enum class BlockForm : uint8_t {
  kWhole,   // The block's content.
  kPacked,  // The same, with the headers of its two sections in three bytes.
};

// Content and entropy tables that small values have in common.
class CompressionDictionary {
 public:
  // A larger value gains little from one.
  static constexpr size_t kMaxValueBytes = size_t{16} << 10;

  // The bytes of a new one, or none if the samples are too few or too short.
  static std::string Train(const std::vector<std::string>& samples);
  // Null if `bytes` are no dictionary. One that only decompresses takes a fifth of the memory.
  static std::shared_ptr<const CompressionDictionary> Load(std::string bytes, bool compresses);

  virtual ~CompressionDictionary() = default;

  // Nothing, with `compressed` unspecified, unless that saves a sixteenth or more.
  virtual std::optional<BlockForm> Compress(std::string_view value,
                                            std::string& compressed) const = 0;
  // `compressed` may lie within `value`. It cannot tell if another dictionary made it.
  virtual bool Decompress(BlockForm form, std::string_view compressed,
                          std::string& value) const = 0;
  virtual const std::string& bytes() const = 0;
  virtual size_t memory_bytes() const = 0;
};

}  // namespace warmstone
