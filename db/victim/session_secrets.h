// A secondary cache is given blocks in the clear, and is not told whose they are. Their keys name
// the session that wrote their file, but RocksDB's LOG prints that name, even for an encrypted
// database. So a session's blocks get a secret that outlasts the process only once this process is
// seen to have a file of that session open which is not encrypted. Whoever has its directory can
// read that anyway.
#pragma once

#include <array>
#include <cstdint>

#include "cache/common/secret.h"

namespace warmstone {

// A key's second word has a block's offset in so many low bits.
inline constexpr int kCacheKeyOffsetBits = 38;

// For the two words of one of RocksDB's cache keys. Until then it is a secret that dies with the
// process. Safe from many threads; may read table files.
const Secret& SecretOfSession(const std::array<uint64_t, 2>& cache_key);

}  // namespace warmstone
