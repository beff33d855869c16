// Hashes that are the same in every process and release, so they may be stored.
#pragma once

#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace warmstone {

inline uint64_t Hash64(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// Spreads every bit of `value` over the result (SplitMix64's finaliser).
constexpr uint64_t Mix64(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// Unmix64(Mix64(value)) is `value`.
constexpr uint64_t Unmix64(uint64_t value) {
  value = (value ^ (value >> 31) ^ (value >> 62)) * 0x319642b2d24d8ec3;
  value = (value ^ (value >> 27) ^ (value >> 54)) * 0x96de1b173f119089;
  return value ^ (value >> 30) ^ (value >> 60);
}

// Maps a hash evenly onto [0, count), by its high bits.
constexpr uint64_t HashToRange(uint64_t hash, uint64_t count) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(hash) * count) >> 64);
}

}  // namespace warmstone
