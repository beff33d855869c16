#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "util/coding.h"

namespace warmstone {

// Gives each key the highest epoch of the ranges that cover it. It may err upwards, never
// downwards. Not thread-safe.
class RangeEpochs {
 public:
  // [begin, end), which is not empty.
  struct Range {
    std::string begin;
    std::string end;
    uint64_t epoch = 0;
  };

  // 0 for a key that no range covers.
  uint64_t EpochOf(std::string_view key) const;
  bool empty() const { return pieces_.empty(); }

  void Add(const Range& range);
  // Takes back the range with the lowest epoch, if ranges were added in the order of their epochs
  // and none was merged.
  void RemoveOldest(const Range& range);
  // Merges neighbours, with the keys between them, until EncodeTo() takes at most that much.
  void ShrinkTo(size_t most_encoded_bytes);
  // Add() and ShrinkTo() for each range of `other`.
  void Absorb(const RangeEpochs& other, size_t most_encoded_bytes);

  void EncodeTo(std::string& out) const;
  // Into an empty one. False if the bytes are not what EncodeTo() writes.
  bool DecodeFrom(ByteReader& reader, uint64_t newest_epoch);

 private:
  struct Piece {
    std::string end;
    uint64_t epoch = 0;
  };
  using Pieces = std::map<std::string, Piece, std::less<>>;

  // Makes sure that no piece has `key` inside it, and returns the first from there on.
  Pieces::iterator SplitAt(const std::string& key);
  size_t MostEncodedBytes() const;
  void MergeNarrowestPair();

  Pieces pieces_;  // By their beginnings. They do not overlap.
};

}  // namespace warmstone
