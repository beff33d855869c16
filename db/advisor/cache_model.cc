#include "db/advisor/cache_model.h"

#include <algorithm>
#include <cassert>

#include "cache/index/index.h"
#include "cache/scan_filter.h"

namespace warmstone {
namespace {

// Of entries that keep their credit. The engine too drops hot ones when eviction frees nothing.
constexpr int kMostCopiesInARow = 16;

}  // namespace

CacheModel::Outcome CacheModel::Read(const Request& request) {
  if (appraiser_.ReviewIsDue()) Review();
  Entry& entry = entries_[request.key];
  const EntryName name{.kind = request.kind, .hash = request.key};
  if (request.scan) scanned_bytes_ += request.bytes;
  if (entry.standing.state != kDead) {
    const CacheHit hit{.name = name,
                       .bytes = entry.bytes,
                       .queue = entry.queue,
                       .standing = entry.standing,
                       .in_tail = entry.in_tail};
    SetStanding(entry, appraiser_.NoteHit(hit, contents_));
    return Outcome::kHit;
  }
  if (request.scan && !RepeatsAndFits(entry) && scans_ != ScanPolicy::kAlways && !request.keep) {
    return Outcome::kRefused;
  }
  const OfferOptions options{.priority = request.keep ? Priority::kKeep : Priority::kNormal,
                             .skip_admission = request.scan};
  const std::optional<Admittance> verdict =
      appraiser_.Judge({name, request.bytes, options, !has_evicted_}, contents_);
  if (!verdict) return Outcome::kRefused;

  entry.kind = request.kind;
  entry.bytes = request.bytes;
  entry.standing.row_marks = request.for_row ? 1 : 0;
  appraiser_.NoteAdmission(name, request.bytes);
  Enqueue(request.key, verdict->fate);
  const auto most_load = static_cast<double>(limits_.max_entries);
  contents_.index_binds = index_load() > most_load;
  while (contents_.live_bytes > limits_.capacity_bytes || index_load() > most_load) EvictOne();
  return Outcome::kAdmitted;
}

double CacheModel::index_load() const {
  return static_cast<double>(contents_.rows) +
         static_cast<double>(contents_.entries - contents_.rows) * Index::kBytesPerBlock /
             Index::kBytesPerRow;
}

bool CacheModel::RepeatsAndFits(Entry& entry) const {
  const double window_bytes = static_cast<double>(limits_.capacity_bytes) * 4 / 5;
  const double windows = static_cast<double>(scanned_bytes_) / window_bytes +
                         appraiser_.rent() * kScanBytesPerDiskRead;
  const std::optional<double> last = std::exchange(entry.scanned_at_windows, windows);
  return last && windows - *last <= 1;
}

void CacheModel::Review() {
  keys_to_cool_ += static_cast<double>(entries_.size()) *
                   appraiser_.Review({contents_, sizes(), {tails_[0], tails_[1]}, !has_evicted_});
  for (; keys_to_cool_ >= 1; keys_to_cool_ -= 1) {
    Entry& entry = entries_[next_cooled_key_++ % entries_.size()];
    const int heat = entry.standing.state - kLiveUnread;
    if (entry.kind == EntryKind::kRow || entry.queue == Queue::kKeep || heat <= 0) continue;
    SetStanding(entry, {static_cast<EntryState>(kLiveUnread + heat / 2), entry.standing.row_marks});
  }
}

void CacheModel::Enqueue(uint32_t key, EntryFate fate) {
  Entry& entry = entries_[key];
  written_bytes_ += entry.bytes;
  entry.queue = fate.queue;
  entry.standing.state = fate.state;
  queues_[static_cast<size_t>(fate.queue)].push_back(key);
  Count(entry, +1);
  ExtendTail(static_cast<size_t>(fate.queue));
}

void CacheModel::EvictOne() {
  has_evicted_ = true;
  const auto queue = static_cast<size_t>(appraiser_.order().NextToEvict(sizes()));
  assert(sizes().total() == contents_.live_bytes && !queues_[queue].empty());
  const uint32_t key = queues_[queue].front();
  queues_[queue].pop_front();
  --tail_sizes_[queue];
  Entry& entry = entries_[key];
  Count(entry, -1);
  entry.in_tail = false;
  ExtendTail(queue);

  const EntryState state = std::exchange(entry.standing.state, kDead);
  const std::optional<EntryFate> fate =
      FateAtEviction(entry.kind, entry.queue, state, entry.standing.row_marks);
  if (fate && (fate->state != state || ++copies_in_a_row_ <= kMostCopiesInARow)) {
    Enqueue(key, *fate);
    return;
  }
  copies_in_a_row_ = 0;
  if (state > kLiveUnread + 1) appraiser_.AddHeat({.hash = key}, state - kLiveUnread);
}

// By bytes, as with regions. By entries, a few hot rows could fill the tail and set the price,
// however many dead blocks lay behind them.
void CacheModel::ExtendTail(size_t queue) {
  while (static_cast<uint64_t>(tails_[queue].bytes) * QueueTail::kPartsOfQueue <
         queue_bytes_[queue]) {
    Entry& entry = entries_[queues_[queue][tail_sizes_[queue]++]];
    Count(entry, -1);
    entry.in_tail = true;
    Count(entry, +1);
  }
}

void CacheModel::Count(const Entry& entry, int sign) {
  const auto queue = static_cast<size_t>(entry.queue);
  const auto count = static_cast<uint64_t>(sign);  // It wraps.
  queue_bytes_[queue] += count * entry.bytes;
  contents_.entries += count;
  contents_.live_bytes += count * entry.bytes;
  if (entry.kind == EntryKind::kRow) {
    contents_.rows += count;
    contents_.row_bytes += count * entry.bytes;
  }
  if (!entry.in_tail) return;
  const double bytes = sign * static_cast<double>(entry.bytes);
  tails_[queue].bytes += bytes;
  if (HasCredit(entry.kind, entry.standing.state)) tails_[queue].credited_bytes += bytes;
}

void CacheModel::SetStanding(Entry& entry, Standing standing) {
  Count(entry, -1);
  entry.standing = standing;
  Count(entry, +1);
}

}  // namespace warmstone
