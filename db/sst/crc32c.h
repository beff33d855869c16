#pragma once

#include <cstdint>
#include <string_view>

namespace warmstone {

// Of bytes that come in pieces.
class Crc32c {
 public:
  void Add(std::string_view bytes);
  // As RocksDB stores it in its files.
  uint32_t masked() const;

 private:
  uint32_t state_ = ~0U;
};

inline uint32_t MaskedCrc32c(std::string_view bytes) {
  Crc32c crc;
  crc.Add(bytes);
  return crc.masked();
}

}  // namespace warmstone
