#include "db/rows/cache/range_epochs.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace warmstone {
namespace {

constexpr size_t kMaxBytesBesideBounds = 2 + 2 + 10;

// How alike two keys are: first by their common prefix, then by the bytes that follow it.
std::pair<size_t, uint64_t> Closeness(std::string_view low, std::string_view high) {
  const auto common = static_cast<size_t>(std::ranges::mismatch(low, high).in1 - low.begin());
  const auto following = [common](std::string_view key) {
    uint64_t number = 0;
    for (size_t i = common; i < common + sizeof number; ++i) {
      number = number << 8 | (i < key.size() ? static_cast<uint8_t>(key[i]) : 0U);
    }
    return number;
  };
  return {common, ~(following(high) - following(low))};
}

}  // namespace

uint64_t RangeEpochs::EpochOf(std::string_view key) const {
  const auto after = pieces_.upper_bound(key);
  if (after == pieces_.begin()) return 0;
  const Piece& piece = std::prev(after)->second;
  return key < piece.end ? piece.epoch : 0;
}

// What sticks out at either side keeps its epoch. Otherwise, in a table that was once emptied,
// every later range delete would outdate all rows.
void RangeEpochs::Add(const Range& range) {
  SplitAt(range.end);
  uint64_t epoch = range.epoch;
  auto covered = SplitAt(range.begin);
  while (covered != pieces_.end() && covered->first < range.end) {
    epoch = std::max(epoch, covered->second.epoch);
    covered = pieces_.erase(covered);
  }
  pieces_.emplace_hint(covered, range.begin, Piece{range.end, epoch});
}

void RangeEpochs::RemoveOldest(const Range& range) {
  auto piece = pieces_.lower_bound(range.begin);
  while (piece != pieces_.end() && piece->first < range.end) {
    piece = piece->second.epoch == range.epoch ? pieces_.erase(piece) : std::next(piece);
  }
}

void RangeEpochs::ShrinkTo(size_t most_encoded_bytes) {
  while (pieces_.size() > 1 && MostEncodedBytes() > most_encoded_bytes) MergeNarrowestPair();
}

void RangeEpochs::Absorb(const RangeEpochs& other, size_t most_encoded_bytes) {
  for (const auto& [begin, piece] : other.pieces_) {
    Add({begin, piece.end, piece.epoch});
    ShrinkTo(most_encoded_bytes);
  }
}

void RangeEpochs::EncodeTo(std::string& out) const {
  AppendVarint(out, pieces_.size());
  for (const auto& [begin, piece] : pieces_) {
    AppendSized(out, begin);
    AppendSized(out, piece.end);
    AppendVarint(out, piece.epoch);
  }
}

bool RangeEpochs::DecodeFrom(ByteReader& reader, uint64_t newest_epoch) {
  for (uint64_t count = reader.Varint(); count > 0 && reader.ok(); --count) {
    const Range range{std::string(reader.Sized()), std::string(reader.Sized()), reader.Varint()};
    const bool in_order = empty() || pieces_.rbegin()->second.end <= range.begin;
    if (!in_order || range.begin >= range.end || range.epoch > newest_epoch) return false;
    Add(range);
  }
  return reader.ok();
}

RangeEpochs::Pieces::iterator RangeEpochs::SplitAt(const std::string& key) {
  const auto next = pieces_.lower_bound(key);
  if (next == pieces_.begin()) return next;
  Piece& around = std::prev(next)->second;
  if (around.end <= key) return next;
  const auto rest = pieces_.emplace_hint(next, key, around);
  around.end = key;
  return rest;
}

size_t RangeEpochs::MostEncodedBytes() const {
  size_t bytes = kMaxBytesBesideBounds;
  for (const auto& [begin, piece] : pieces_) {
    bytes += begin.size() + piece.end.size() + kMaxBytesBesideBounds;
  }
  return bytes;
}

// All that the pair spans takes the later epoch, so it should hold as few rows as can be guessed.
void RangeEpochs::MergeNarrowestPair() {
  const auto closeness = [](Pieces::iterator first) {
    return Closeness(first->first, std::next(first)->second.end);
  };
  auto best = pieces_.begin();
  auto best_closeness = closeness(best);
  for (auto first = std::next(best); std::next(first) != pieces_.end(); ++first) {
    if (const auto found = closeness(first); found > best_closeness) {
      best = first;
      best_closeness = found;
    }
  }
  Piece& second = std::next(best)->second;
  best->second = {std::move(second.end), std::max(best->second.epoch, second.epoch)};
  pieces_.erase(std::next(best));
}

}  // namespace warmstone
