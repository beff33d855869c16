#include "db/rows/row_journal.h"

#include <utility>

#include "cache/flash_cache.h"
#include "db/rows/cache/commit_note.h"
#include "util/errors.h"
#include "util/random.h"

namespace warmstone {
namespace {

constexpr Duration kPollPeriod = std::chrono::milliseconds(50);
// Bounded, because the commit's markers may themselves be stalled until the flush is done.
constexpr Duration kLongestFlushDelay = std::chrono::milliseconds(250);

}  // namespace

Status RowJournal::Start() {
  if (flash_->GetStatistics().rows > 0) Commit();
  WARMSTONE_RETURN_IF_ERROR(
      background_.Start("warmstone:rows", kPollPeriod, [this] { return Work(); }));
  const MutexLock lock(mutex_);
  running_ = true;
  return {};
}

void RowJournal::Stop() {
  {
    const MutexLock lock(mutex_);
    if (!std::exchange(running_, false)) return;
  }
  background_.Stop();
  Commit();
}

void RowJournal::RequestCommit() {
  {
    const MutexLock lock(mutex_);
    ++requests_;
  }
  background_.Wake();
}

void RowJournal::RequestCheck() {
  check_requested_ = true;
  background_.Wake();
}

void RowJournal::NoteFlushStart() {
  const MutexLock lock(mutex_);
  requests_at_flush_start_ = requests_;
}

void RowJournal::AwaitCommit() {
  MutexLock lock(mutex_);
  served_more_.wait_for(lock, kLongestFlushDelay, [this] {
    return !running_ || served_requests_ >= requests_at_flush_start_;
  });
}

uint64_t RowJournal::UnloggedWritesEnded() const {
  // With one running, the count would not say which have ended.
  const uint64_t ended = unlogged_ended_;
  return ended == unlogged_begun_ ? ended : unlogged_flushed_.load();
}

void RowJournal::NoteFlushed(uint64_t unlogged_writes) {
  if (unlogged_flushed_.exchange(unlogged_writes) != unlogged_writes) RequestCommit();
}

bool RowJournal::Work() {
  MutexLock lock(mutex_);
  const uint64_t requests = requests_;
  bool outdated = requests > served_requests_;
  lock.unlock();
  if (check_requested_.exchange(false) && host_.OpeningMark() != committed_mark_) outdated = true;
  if (flash_->CheckpointDue() || (outdated && flash_->GetStatistics().rows > 0)) Commit();
  lock.lock();
  served_requests_ = requests;
  served_more_.notify_all();
  return false;
}

void RowJournal::Commit() {
  CommitNote note{UniqueId64(), UniqueId64(), {}};
  const bool opened =
      !HasUnloggedWrites() &&
      host_.LogMarker(note.MarkerText(CommitNote::Marker::kOpening), /*sync=*/false).ok();
  // Even with nothing to vouch for, this writes out the buffered blocks.
  flash_->TakeCheckpoint([&]() -> std::optional<std::string> {
    if (!opened || HasUnloggedWrites()) return std::nullopt;
    if (!host_.LogMarker(note.MarkerText(CommitNote::Marker::kClosing), /*sync=*/true).ok()) {
      return std::nullopt;
    }
    committed_mark_ = note.opening_mark = host_.OpeningMark();
    return EncodeCommitNote(note, ranges_);
  });
}

}  // namespace warmstone
