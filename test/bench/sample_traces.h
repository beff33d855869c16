#pragma once

#include <zstd.h>

#include <cstdint>
#include <string>

#include "util/coding.h"

namespace warmstone {

inline std::string OracleGeneralRecord(uint64_t id, uint32_t bytes, int64_t next_request = -1,
                                       uint32_t time = 0) {
  std::string record;
  AppendFixed(record, time);
  AppendFixed(record, id);
  AppendFixed(record, bytes);
  AppendFixed(record, next_request);
  return record;
}

inline std::string Compressed(const std::string& bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
  return frame;
}

}  // namespace warmstone
