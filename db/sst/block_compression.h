// The compressions that RocksDB's index blocks usually have. Snappy and LZ4 are decoded here, so
// that a program without RocksDB needs neither library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warmstone {

// As the first byte of a block's trailer names them.
enum class BlockCompression : uint8_t { kNone = 0, kSnappy = 1, kLz4 = 4, kLz4Hc = 5, kZstd = 7 };

// `stored` is a block without its trailer, of format_version 2 or later, and may hold anything.
// Absent for another compression, for damage, and for contents of more than `most_bytes`.
std::optional<std::string> DecompressBlock(BlockCompression compression, std::string_view stored,
                                           size_t most_bytes);

}  // namespace warmstone
