// db_bench's keys and values, byte for byte, so that either program reads what the other filled.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace warmstone {

// Spells an index as a key: up to 8 big-endian bytes, padded with '0'. One thread at a time.
class KeyBuffer {
 public:
  explicit KeyBuffer(size_t key_bytes) : key_(key_bytes, '0') {}

  // The bytes last until the next call.
  std::string_view Of(uint64_t index) {
    const uint64_t big_endian = __builtin_bswap64(index);
    const size_t count = std::min(key_.size(), sizeof index);
    std::memcpy(key_.data(), reinterpret_cast<const char*>(&big_endian) + sizeof index - count,
                count);
    return key_;
  }

 private:
  std::string key_;
};

// Consecutive slices of about a mebibyte of text that compresses to `compression_ratio` of its
// size. Copies share the text, and each is for one thread at a time.
class ValueSource {
 public:
  ValueSource(size_t value_bytes, double compression_ratio);

  // The bytes last until the next call.
  std::string_view Next() { return Next(value_bytes_); }
  std::string_view Next(size_t bytes) {
    if (bytes > text_->size()) return Repeated(bytes);
    if (position_ + bytes > text_->size()) position_ = 0;
    position_ += bytes;
    return {text_->data() + position_ - bytes, bytes};
  }

 private:
  std::string_view Repeated(size_t bytes);

  std::shared_ptr<const std::string> text_;
  std::string long_value_;
  size_t value_bytes_;
  size_t position_ = 0;
};

}  // namespace warmstone
