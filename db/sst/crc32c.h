#pragma once

#include <rocksdb/file_checksum.h>

#include <bit>
#include <cstdint>
#include <string_view>

#include "util/coding.h"

namespace warmstone {

// As RocksDB stores it in logs and table files.
inline uint32_t MaskedCrc32c(std::string_view bytes) {
  // RocksDB exports its accelerated CRC only as a checksum of files, in big-endian bytes.
  const auto generator =
      rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  generator->Update(bytes.data(), bytes.size());
  generator->Finalize();
  const uint32_t crc = __builtin_bswap32(ByteReader(generator->GetChecksum()).Fixed<uint32_t>());
  return std::rotr(crc, 15) + 0xa282ead8;
}

}  // namespace warmstone
