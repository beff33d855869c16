#include "db/conflicts/arbiter.h"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "util/hash.h"

namespace warmstone {
namespace {

// What the containers add to each key or span.
constexpr uint64_t kBytesPerWatch = 96;

void NoteUnseen(ReadSet::Scan& scan, const Footprint& footprint) {
  constexpr size_t kMostUnseen = 32;
  std::vector<KeySpan>& unseen = scan.unseen;
  footprint.AppendWithin(scan.bounds, unseen);
  if (unseen.size() <= kMostUnseen) return;
  KeySpan hull{std::ranges::min_element(unseen, {}, &KeySpan::begin)->begin,
               std::ranges::max_element(unseen, {}, &KeySpan::end)->end};
  unseen = {std::move(hull)};
}

}  // namespace

void Arbiter::Sleep(MutexLock& lock, const void* awaited) {
  Sleeper self{awaited};
  sleepers_.push_back(&self);
  self.woken.wait_for(lock, std::chrono::milliseconds(50));
  std::erase(sleepers_, &self);
}

void Arbiter::Wake(const void* awaited) {
  for (Sleeper* sleeper : sleepers_) {
    if (sleeper->awaited == awaited) sleeper->woken.notify_one();
  }
}

// Each waits for the one just ahead of it, so that a commit wakes a single thread.
void ReadSet::Claim(const Precedence& precedence) {
  MutexLock lock(arbiter_.mutex_);
  precedence_ = precedence;
  thread_ = std::this_thread::get_id();
  arbiter_.preceding_.push_back(this);
  while (true) {
    const ReadSet* ahead = nullptr;
    for (const ReadSet* other : arbiter_.preceding_) {
      const Precedence& theirs = *other->precedence_;
      if (theirs.contested_hash != precedence.contested_hash ||
          (ahead != nullptr && theirs.rank < ahead->precedence_->rank)) {
        continue;
      }
      if (other->HasPrecedenceOver(precedence.rank)) ahead = other;
    }
    if (ahead == nullptr) break;
    arbiter_.Sleep(lock, ahead);
  }
  lapses_at_ = SystemClock().Now() + precedence.length;
}

void ReadSet::FixMoment(const Snapshot& moment) {
  moment_ = moment;
  state_ = State::kOvertaken;
}

bool ReadSet::HasPrecedenceOver(uint64_t rank) const {
  return precedence_ && precedence_->rank < rank &&
         (state_ == State::kReading || state_ == State::kCommitting) &&
         thread_ != std::this_thread::get_id() && SystemClock().Now() < lapses_at_;
}

// For those that began before the watch did. A later one overtakes it, or is not running.
template <typename Touches>
void ReadSet::AwaitWrites(MutexLock& lock, const Touches& touches) NO_THREAD_SAFETY_ANALYSIS {
  while (!overtaken()) {
    const auto write = std::ranges::find_if(
        arbiter_.running_, [&](const ArbitratedWrite* one) { return touches(one->footprint_); });
    if (write == arbiter_.running_.end()) return;
    arbiter_.Sleep(lock, *write);
  }
}

// A write counts itself in and then looks for watchers. So it finds this one, or is found here.
void ReadSet::Watch(std::string key) {
  if (overtaken()) return;
  const uint64_t hash = Hash64(key);
  Arbiter::Shard& shard = arbiter_.ShardOf(hash);
  {
    const MutexLock lock(shard.mutex);
    const auto is_ours = [&](const Arbiter::Watcher& one) {
      return one.hash == hash && one.reads == this && *one.key == key;
    };
    if (std::ranges::any_of(shard.watchers, is_ours)) return;
    bytes_of_keys_ += key.size() + kBytesPerWatch;
    keys_.emplace_front(hash, std::move(key));
    shard.watchers.push_back({hash, &keys_.front().second, this});
  }
  if (shard.running_writes == 0 && arbiter_.running_span_writes_ == 0) return;
  MutexLock lock(arbiter_.mutex_);
  AwaitWrites(lock,
              [this](const Footprint& write) { return write.Contains(keys_.front().second); });
}

ReadSet::Scan& ReadSet::AddScan(KeySpan bounds) {
  const MutexLock lock(mutex_);
  return scans_.emplace_back(Scan{std::move(bounds)});
}

void ReadSet::RemoveScan(const Scan& scan) {
  const MutexLock lock(mutex_);
  scans_.remove_if([&](const Scan& one) { return &one == &scan; });
}

void ReadSet::Restart(Scan& scan) {
  MutexLock lock(arbiter_.mutex_);
  if (!std::exchange(is_scanning_, true)) arbiter_.scanning_.push_back(this);
  AwaitWrites(lock, [this](const Footprint& write) {
    const MutexLock own_lock(mutex_);
    return covered_.Overlaps(write);
  });
  const MutexLock own_lock(mutex_);
  scan.unseen.clear();
  for (const ArbitratedWrite* write : arbiter_.running_) NoteUnseen(scan, write->footprint_);
}

// The notes may be too wide, and renewed at once. But Restart() has waited for all that was covered
// by then, so the second try at a step needs none.
bool ReadSet::Cover(Scan& scan, const KeySpan& span) {
  const MutexLock lock(mutex_);
  covered_.Add(span);
  if (overtaken()) return false;
  if (scan.retried.begin <= span.begin && span.end <= scan.retried.end) return true;
  if (std::ranges::none_of(scan.unseen, [&](const KeySpan& one) { return one.Overlaps(span); }))
    return true;
  scan.retried = span;
  return false;
}

bool ReadSet::NoteWrite(const Footprint& footprint) {
  const MutexLock lock(mutex_);
  for (Scan& scan : scans_) NoteUnseen(scan, footprint);
  return covered_.Overlaps(footprint);
}

// Only this thread changes `covered_`.
uint64_t ReadSet::memory_bytes() const NO_THREAD_SAFETY_ANALYSIS {
  return bytes_of_keys_ + covered_.key_bytes() + covered_.spans().size() * kBytesPerWatch;
}

void ReadSet::End() {
  constexpr size_t kMostKeptWatchers = 8;
  if (state_ == State::kEnded) return;
  for (const auto& [hash, key] : keys_) {
    Arbiter::Shard& shard = arbiter_.ShardOf(hash);
    const MutexLock lock(shard.mutex);
    std::vector<Arbiter::Watcher>& watchers = shard.watchers;
    // The newest come first here, and last there.
    const auto ours =
        std::ranges::find(watchers.rbegin(), watchers.rend(), &key, &Arbiter::Watcher::key);
    if (ours != watchers.rend()) watchers.erase(std::next(ours).base());
    if (watchers.empty() && watchers.capacity() > kMostKeptWatchers) watchers.shrink_to_fit();
  }
  if (was_found_ || is_scanning_ || precedence_) {
    // A write that has found it holds this lock until it is done with it.
    const MutexLock lock(arbiter_.mutex_);
    if (is_scanning_) std::erase(arbiter_.scanning_, this);
    if (precedence_) {
      std::erase(arbiter_.preceding_, this);
      arbiter_.Wake(this);
    }
  }
  state_ = State::kEnded;
  keys_.clear();
  moment_ = {};
}

ArbitratedWrite::ArbitratedWrite(Arbiter& arbiter, Footprint footprint, ReadSet* reads)
    : arbiter_(arbiter), footprint_(std::move(footprint)), reads_(reads) {
  std::ranges::sort(footprint_.keys);
  std::erase_if(footprint_.spans, [](const KeySpan& span) { return span.begin >= span.end; });
  hashes_.reserve(footprint_.keys.size());
  for (const std::string& key : footprint_.keys) hashes_.push_back(Hash64(key));
  if (reads != nullptr && reads->precedence_) rank_ = reads->precedence_->rank;
}

ArbitratedWrite::~ArbitratedWrite() {
  if (!is_running_) return;
  CountIn(false);
  const MutexLock lock(arbiter_.mutex_);
  std::erase(arbiter_.running_, this);
  arbiter_.Wake(this);
}

bool ArbitratedWrite::Begin(Gate::Pass& pass) {
  MutexLock lock(arbiter_.mutex_);
  if (reads_ != nullptr && reads_->overtaken()) return false;
  CountIn(true);
  const std::vector<Reader> readers = FindReaders();
  for (const Reader& reader : readers) {
    if (reader.reads->state_ != ReadSet::State::kReading || !reader.reads->HasPrecedenceOver(rank_))
      continue;
    CountIn(false);
    if (rank_ == UINT64_MAX) rank_ = arbiter_.NewRank();
    pass.reset();
    arbiter_.Sleep(lock, reader.reads);
    return false;
  }
  is_running_ = true;
  arbiter_.running_.push_back(this);
  if (reads_ != nullptr) reads_->state_ = ReadSet::State::kCommitting;
  Overtake(readers);
  AwaitCommits(lock, readers);
  return true;
}

void ArbitratedWrite::CountIn(bool in) {
  const uint32_t step = in ? 1 : UINT32_MAX;
  for (const uint64_t hash : hashes_) arbiter_.ShardOf(hash).running_writes += step;
  if (!footprint_.spans.empty()) arbiter_.running_span_writes_ += step;
}

std::vector<ArbitratedWrite::Reader> ArbitratedWrite::FindReaders() NO_THREAD_SAFETY_ANALYSIS {
  std::vector<Reader> readers;
  const auto add = [&](const Arbiter::Watcher& watcher) {
    if (watcher.reads == reads_ || watcher.reads->overtaken()) return;
    watcher.reads->was_found_ = true;
    readers.push_back({watcher.reads, watcher.hash});
  };
  for (size_t i = 0; i < hashes_.size(); ++i) {
    Arbiter::Shard& shard = arbiter_.ShardOf(hashes_[i]);
    const MutexLock lock(shard.mutex);
    for (const Arbiter::Watcher& watcher : shard.watchers) {
      if (watcher.hash == hashes_[i] && *watcher.key == footprint_.keys[i]) add(watcher);
    }
  }
  for (Arbiter::Shard& shard : arbiter_.shards_) {
    if (footprint_.spans.empty()) break;
    const MutexLock lock(shard.mutex);
    for (const Arbiter::Watcher& watcher : shard.watchers) {
      if (footprint_.Contains(*watcher.key)) add(watcher);
    }
  }
  for (ReadSet* reads : arbiter_.scanning_) {
    if (reads == reads_ || reads->overtaken() || !reads->NoteWrite(footprint_)) continue;
    const MutexLock lock(reads->mutex_);
    readers.push_back({reads, Hash64(reads->covered_.spans().begin()->first)});
  }
  return readers;
}

// No write is running on anything that they have read, so the snapshot shows just that.
void ArbitratedWrite::Overtake(const std::vector<Reader>& readers) NO_THREAD_SAFETY_ANALYSIS {
  std::optional<Snapshot> moment;
  for (const auto& [reads, contested_hash] : readers) {
    if (reads->state_ != ReadSet::State::kReading) continue;
    if (!moment) moment = arbiter_.take_snapshot_();
    reads->contested_hash_ = contested_hash;
    reads->lost_precedence_ = reads->precedence_ && reads->precedence_->rank < rank_;
    reads->FixMoment(*moment);
    if (reads->precedence_) arbiter_.Wake(reads);
  }
}

// A commit that has begun comes first. It waits only for still earlier ones.
void ArbitratedWrite::AwaitCommits(MutexLock& lock,
                                   const std::vector<Reader>& readers) NO_THREAD_SAFETY_ANALYSIS {
  const auto is_of_a_reader = [&](const ArbitratedWrite* write) {
    return std::ranges::count(readers, write->reads_, &Reader::reads) > 0;
  };
  const std::vector<const ArbitratedWrite*>& running = arbiter_.running_;
  while (!readers.empty()) {
    const auto self = std::ranges::find(running, this);
    const auto earlier = std::find_if(running.begin(), self, is_of_a_reader);
    if (earlier == self) return;
    arbiter_.Sleep(lock, *earlier);
  }
}

}  // namespace warmstone
