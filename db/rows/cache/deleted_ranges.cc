#include "db/rows/cache/deleted_ranges.h"

#include <algorithm>
#include <utility>

namespace warmstone {
namespace {

// Keys are compared by their first so many bytes, which can only widen a range.
constexpr size_t kMaxBoundBytes = 256;
constexpr size_t kMaxListBytes = DeletedRanges::kMaxEncodedBytes - 10;  // Less the newest epoch.

std::string BoundOf(uint32_t table_id, std::string_view key) {
  return FlatKey(table_id, key.substr(0, kMaxBoundBytes));
}

std::string EndBoundOf(uint32_t table_id, std::string_view end) {
  return BoundOf(table_id, end) + std::string(end.size() > kMaxBoundBytes ? 1 : 0, '\0');
}

}  // namespace

class DeletedRanges::NoReaders {
 public:
  explicit NoReaders(DeletedRanges& ranges) : ranges_(ranges) {
    for (ReaderSlot& slot : ranges_.reader_slots_) slot.mutex.lock();
  }
  NoReaders(const NoReaders&) = delete;
  NoReaders& operator=(const NoReaders&) = delete;
  ~NoReaders() {
    for (ReaderSlot& slot : ranges_.reader_slots_) slot.mutex.unlock();
  }

 private:
  DeletedRanges& ranges_;
};

bool DeletedRanges::IsStale(const RowKey& row, uint64_t epoch) const {
  if (epoch >= newest_listed_epoch_.load()) return false;
  const std::string key = BoundOf(row.table_id, row.key);
  const ReadLock lock(reader_slots_[ThreadSlot() % reader_slots_.size()].mutex);
  return pending_.EpochOf(key) > epoch || lasting_.EpochOf(key) > epoch;
}

uint64_t DeletedRanges::Begin(uint32_t table_id, std::string_view begin, std::string_view end,
                              Listing listing) {
  RangeEpochs::Range range{BoundOf(table_id, begin), EndBoundOf(table_id, end)};
  const MutexLock lock(mutex_);
  const uint64_t epoch = range.epoch = ++newest_epoch_;
  running_.insert(epoch);
  if (begin >= end) return epoch;
  if (listing == Listing::kLasting) {
    AddLasting(range);
  } else {
    pending_in_order_.push_back(std::move(range));
    const NoReaders no_readers(*this);
    pending_.Add(pending_in_order_.back());
  }
  newest_listed_epoch_ = epoch;
  return epoch;
}

void DeletedRanges::End(uint64_t epoch) {
  const MutexLock lock(mutex_);
  running_.erase(epoch);
  settled_epoch_ = running_.empty() ? newest_epoch_.load() : *running_.begin() - 1;
}

void DeletedRanges::RetireOldest() {
  const MutexLock no_checkpoint(retirement_mutex_);
  const MutexLock lock(mutex_);
  retired_epoch_ = pending_in_order_.front().epoch;
  RemoveOldestPending();
}

void DeletedRanges::KeepOldest() {
  const MutexLock lock(mutex_);
  AddLasting(pending_in_order_.front());
  RemoveOldestPending();
}

void DeletedRanges::EncodeTo(std::string& out) const {
  MutexLock lock(mutex_);
  AppendVarint(out, newest_epoch_);
  RangeEpochs all = lasting_;
  const RangeEpochs pending = pending_;
  lock.unlock();
  all.Absorb(pending, kMaxListBytes);
  all.EncodeTo(out);
}

bool DeletedRanges::DecodeFrom(ByteReader& reader) {
  const uint64_t newest_epoch = reader.Varint();
  RangeEpochs ranges;
  if (!ranges.DecodeFrom(reader, newest_epoch) || newest_epoch >> 63 != 0) return false;
  const MutexLock lock(mutex_);
  const NoReaders no_readers(*this);
  lasting_ = std::move(ranges);
  newest_epoch_ = settled_epoch_ = newest_epoch;
  newest_listed_epoch_ = newest_lasting_epoch_ = lasting_.empty() ? 0 : newest_epoch;
  return true;
}

void DeletedRanges::AddLasting(const RangeEpochs::Range& range) {
  newest_lasting_epoch_ = std::max(newest_lasting_epoch_, range.epoch);
  const NoReaders no_readers(*this);
  lasting_.Add(range);
  lasting_.ShrinkTo(kMaxListBytes);
}

void DeletedRanges::RemoveOldestPending() {
  const NoReaders no_readers(*this);
  pending_.RemoveOldest(pending_in_order_.front());
  pending_in_order_.pop_front();
  if (pending_.empty()) newest_listed_epoch_ = newest_lasting_epoch_;
}

}  // namespace warmstone
