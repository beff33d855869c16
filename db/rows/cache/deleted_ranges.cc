#include "db/rows/cache/deleted_ranges.h"

#include <algorithm>

namespace warmstone {
namespace {

// Keys are compared by their first so many bytes, which can only widen a range.
constexpr size_t kMaxBoundBytes = 256;
constexpr size_t kMaxBytesBesideBounds = 2 + 2 + 10;

std::string BoundOf(uint32_t table_id, std::string_view key) {
  return FlatKey(table_id, key.substr(0, kMaxBoundBytes));
}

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

bool DeletedRanges::IsStale(const RowKey& row, uint64_t epoch) const {
  if (epoch >= newest_epoch_.load()) return false;
  const std::string key = BoundOf(row.table_id, row.key);
  const ReadLock lock(mutex_);
  auto range = std::ranges::lower_bound(ranges_, key, {}, &Range::last);
  for (; range != ranges_.end() && range->first <= key; ++range) {
    if (range->epoch > epoch) return true;
  }
  return false;
}

uint64_t DeletedRanges::Begin(uint32_t table_id, std::string_view begin, std::string_view end) {
  const WriteLock lock(mutex_);
  const uint64_t epoch = ++newest_epoch_;
  running_.insert(epoch);
  if (begin < end) Add({BoundOf(table_id, begin), BoundOf(table_id, end), epoch});
  return epoch;
}

void DeletedRanges::End(uint64_t epoch) {
  const WriteLock lock(mutex_);
  running_.erase(epoch);
  settled_epoch_ = running_.empty() ? newest_epoch_.load() : *running_.begin() - 1;
}

void DeletedRanges::EncodeTo(std::string& out) const {
  const ReadLock lock(mutex_);
  AppendVarint(out, newest_epoch_);
  AppendVarint(out, ranges_.size());
  for (const Range& range : ranges_) {
    AppendSized(out, range.first);
    AppendSized(out, range.last);
    AppendVarint(out, range.epoch);
  }
}

bool DeletedRanges::DecodeFrom(ByteReader& reader) {
  const uint64_t newest_epoch = reader.Varint();
  std::vector<Range> ranges;
  for (uint64_t count = reader.Varint(); count > 0 && reader.ok(); --count) {
    Range range{std::string(reader.Sized()), std::string(reader.Sized()), reader.Varint()};
    const bool in_order = ranges.empty() || ranges.back().last <= range.first;
    if (!in_order || range.first > range.last || range.epoch > newest_epoch) return false;
    ranges.push_back(std::move(range));
  }
  if (!reader.ok() || newest_epoch >> 63 != 0) return false;
  const WriteLock lock(mutex_);
  ranges_ = std::move(ranges);
  newest_epoch_ = settled_epoch_ = newest_epoch;
  return true;
}

void DeletedRanges::Add(const Range& range) {
  const auto begin = std::ranges::lower_bound(ranges_, range.first, {}, &Range::last);
  const auto end = std::ranges::upper_bound(begin, ranges_.end(), range.last, {}, &Range::first);
  // What sticks out at either side keeps its epoch. Otherwise, in a table that was once emptied,
  // every later range delete would outdate all rows.
  std::vector<Range> pieces;
  if (begin != end && begin->first < range.first) {
    pieces.push_back({begin->first, range.first, begin->epoch});
  }
  pieces.push_back(range);
  if (begin != end && std::prev(end)->last > range.last) {
    pieces.push_back({range.last, std::prev(end)->last, std::prev(end)->epoch});
  }
  ranges_.insert(ranges_.erase(begin, end), pieces.begin(), pieces.end());

  const auto encoded_bytes = [this]() REQUIRES(mutex_) {
    size_t bytes = kMaxBytesBesideBounds;
    for (const Range& each : ranges_) {
      bytes += each.first.size() + each.last.size() + kMaxBytesBesideBounds;
    }
    return bytes;
  };
  while (encoded_bytes() > kMaxEncodedBytes) MergeNarrowestPair();
}

// All that the pair spans takes the later epoch, so it should hold as few rows as can be guessed.
void DeletedRanges::MergeNarrowestPair() {
  const auto closeness = [this](size_t i) REQUIRES(mutex_) {
    return Closeness(ranges_[i].first, ranges_[i + 1].last);
  };
  size_t best = 0;
  for (size_t i = 1; i + 1 < ranges_.size(); ++i) {
    if (closeness(i) > closeness(best)) best = i;
  }
  ranges_[best].last = std::move(ranges_[best + 1].last);
  ranges_[best].epoch = std::max(ranges_[best].epoch, ranges_[best + 1].epoch);
  ranges_.erase(ranges_.begin() + static_cast<ptrdiff_t>(best) + 1);
}

}  // namespace warmstone
