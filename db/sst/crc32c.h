#pragma once

#include <cstdint>
#include <string_view>

namespace warmstone {

// As RocksDB stores it in logs and table files.
uint32_t MaskedCrc32c(std::string_view bytes);

}  // namespace warmstone
