#include "db/rows/row_journal.h"

#include <utility>

#include "db/rows/cache/checkpoint_tag.h"
#include "util/errors.h"
#include "util/random.h"

namespace warmstone {
namespace {

constexpr Duration kPollPeriod = std::chrono::milliseconds(50);
// Bounded, because the checkpoint's markers may themselves be stalled until the flush is done.
constexpr Duration kLongestFlushDelay = std::chrono::milliseconds(250);

}  // namespace

Status RowJournal::Start() {
  rows_.codec().WakeTrainerBy([this] { background_.Wake(); });
  if (flash_.GetStatistics().rows > 0) TakeCheckpoint();
  WARMSTONE_RETURN_IF_ERROR(
      background_.Start("warmstone:rows", kPollPeriod, [this] { return Work(); }));
  const MutexLock lock(mutex_);
  running_ = true;
  return {};
}

void RowJournal::Stop() {
  MutexLock lock(mutex_);
  if (!std::exchange(running_, false)) return;
  lock.unlock();
  StopThread();
  TakeCheckpoint(CheckpointKind::kLast);
}

void RowJournal::RequestCheckpoint() {
  MutexLock lock(mutex_);
  ++requests_;
  lock.unlock();
  background_.Wake();
}

void RowJournal::RequestCheck() {
  check_requested_ = true;
  background_.Wake();
}

void RowJournal::OnFlushBegin(rocksdb::DB*, const rocksdb::FlushJobInfo&) {
  const MutexLock lock(mutex_);
  requests_at_flush_start_ = requests_;
}

void RowJournal::OnTableFileCreated(const rocksdb::TableFileCreationInfo& info) {
  if (info.reason != rocksdb::TableFileCreationReason::kFlush) return;
  MutexLock lock(mutex_);
  served_more_.wait_for(lock, kLongestFlushDelay, [this]() REQUIRES(mutex_) {
    return !running_ || served_requests_ >= requests_at_flush_start_;
  });
}

uint64_t RowJournal::UnloggedWritesEnded() const {
  // With one running, the count would not say which have ended.
  const uint64_t ended = unlogged_ended_;
  return ended == unlogged_begun_ ? ended : unlogged_flushed_.load();
}

void RowJournal::NoteFlushed(uint64_t unlogged_writes) {
  if (unlogged_flushed_.exchange(unlogged_writes) != unlogged_writes) RequestCheckpoint();
}

bool RowJournal::Work() {
  MutexLock lock(mutex_);
  const uint64_t requests = requests_;
  bool outdated = requests > served_requests_;
  lock.unlock();
  if (check_requested_.exchange(false) && host_.OpeningMark() != checkpoint_mark_) outdated = true;
  if (flash_.CheckpointDue() || (outdated && flash_.GetStatistics().rows > 0)) TakeCheckpoint();
  lock.lock();
  served_requests_ = requests;
  served_more_.notify_all();
  lock.unlock();
  return rows_.TrainCodec();
}

void RowJournal::TakeCheckpoint(CheckpointKind kind) {
  const MutexLock ranges_stay(rows_.deleted_ranges().retirement_mutex());
  CheckpointTag tag{UniqueId64(), UniqueId64(), {}};
  const auto log = [&](CheckpointTag::Marker marker, bool sync) {
    return !HasUnloggedWrites() && host_.LogMarker(tag.MarkerText(marker), sync).ok();
  };
  const bool opened = log(CheckpointTag::Marker::kOpening, /*sync=*/false);
  // Even with nothing to validate, this writes out the buffered blocks.
  const auto make_tag = [&]() -> std::optional<std::string> {
    if (!opened || !log(CheckpointTag::Marker::kClosing, /*sync=*/true)) return std::nullopt;
    checkpoint_mark_ = tag.opening_mark = host_.OpeningMark();
    tag.dictionaries_version = rows_.codec().version();
    tag.expired_until = host_.expiry_clock().latest();
    return SealCheckpointTag(EncodeCheckpointTag(tag, rows_.deleted_ranges()), rows_.secret());
  };
  flash_.TakeCheckpoint(make_tag, kind);
}

}  // namespace warmstone
