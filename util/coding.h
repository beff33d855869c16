// The integers and strings of stored formats: little-endian, and varints of seven bits a byte.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace warmstone {

static_assert(std::endian::native == std::endian::little, "integers are stored by copying them");

template <typename Integer>
Integer LoadFixed(const char* from) {
  Integer value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename Integer>
void StoreFixed(char* to, Integer value) {
  std::memcpy(to, &value, sizeof value);
}

template <typename Integer>
void AppendFixed(std::string& out, Integer value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void AppendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline void AppendSized(std::string& out, std::string_view bytes) {
  AppendVarint(out, bytes.size());
  out.append(bytes);
}

// Takes values off the front of untrusted bytes. Past the end it yields zeros and empty strings and
// stops being ok(), so a parser checks once, after reading.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  std::string_view Bytes(uint64_t count) {
    if (count > rest_.size()) return Fail<std::string_view>();
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <typename Integer>
  Integer Fixed() {
    if (rest_.size() < sizeof(Integer)) return Fail<Integer>();
    return LoadFixed<Integer>(Bytes(sizeof(Integer)).data());
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return ok_ ? value : 0;
    }
    return Fail<uint64_t>();
  }

  std::string_view Sized() { return Bytes(Varint()); }

 private:
  template <typename Value>
  Value Fail() {
    ok_ = false;
    rest_ = {};
    return {};
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace warmstone
