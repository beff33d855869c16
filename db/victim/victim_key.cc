// RocksDB's keys are two 64-bit words. For a block they are made of its offset and of the session
// that wrote its file, so they hold for every copy of the file. Ingestion changes only a file's
// properties, which are never cached. Blobs, and blocks of files older than 6.24, are named after
// the session that reads them instead: of no use to a later one, but never mistaken by it.

#include "db/victim/victim_key.h"

#include <cstdint>
#include <cstring>

#include "db/rocks/secondary_cache_compat.h"

namespace warmstone {
namespace {

// SstFileReader has no session, so it gives all such old files the same keys. The second word then
// begins with the reversed hash of an empty name; the block's offset is in the bits below.
constexpr uint64_t kNoSessionWord = 0xfe92b16224c38006;
constexpr int kOffsetBits = 38;

}  // namespace

std::optional<VictimKey> VictimKey::From(std::string_view cache_key) {
  std::array<uint64_t, 2> words{};
  if (cache_key.size() != sizeof words) return std::nullopt;
  std::memcpy(words.data(), cache_key.data(), sizeof words);
  const bool from_a_counter = words[0] == 0;
  if (from_a_counter || (words[1] ^ kNoSessionWord) >> kOffsetBits == 0) return std::nullopt;

  // No release promises to make its keys, or to save its blocks, as another does.
  VictimKey key;
  static_assert(sizeof key.bytes_ == sizeof words + sizeof kRocksDbRelease);
  std::memcpy(key.bytes_.data(), words.data(), sizeof words);
  std::memcpy(&key.bytes_[sizeof words], &kRocksDbRelease, sizeof kRocksDbRelease);
  return key;
}

}  // namespace warmstone
