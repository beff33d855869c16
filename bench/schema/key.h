// Keys of several columns, whose bytes sort as the columns do.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "util/coding.h"

namespace warmstone {

template <typename T>
concept KeyColumn = std::integral<T> || std::convertible_to<T, std::string_view>;

// A whole key or its leading columns, written as {warehouse, district, "BARBARBAR"}. A plain value.
class Key {
 public:
  template <KeyColumn... Columns>
  Key(const Columns&... columns) {
    (Append(columns), ...);
  }

  const std::string& bytes() const { return bytes_; }
  // The least bytes above every key that starts with these columns. Empty if there are no columns.
  std::string End() const;

 private:
  void Append(int64_t number);
  void Append(std::string_view text);

  std::string bytes_;
};

// These take the next column off a key. Whatever is no such column fails the reader.
void ReadKeyColumn(ByteReader& key, int64_t& number);
void ReadKeyColumn(ByteReader& key, std::string& text);

}  // namespace warmstone
