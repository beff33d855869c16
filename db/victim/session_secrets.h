// A secondary cache is given blocks in the clear, and is not told whose they are. Their keys name
// the session that wrote their file, but RocksDB's LOG prints that name, even for an encrypted
// database. So a session's blocks get a secret that outlasts the process only once this process is
// seen to have a file of that session open which is not encrypted. Whoever has its directory can
// read that anyway.
#pragma once

#include <cstdint>

#include "cache/common/secret.h"

namespace warmstone {

// So many bits of a session's name begin the second word of a cache key.
inline constexpr int kSessionTagBits = 26;

// Until then it is one that dies with the process. Safe from many threads; may read table files.
const Secret& SecretOfSession(uint32_t tag);

}  // namespace warmstone
