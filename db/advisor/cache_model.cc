#include "db/advisor/cache_model.h"

#include <cassert>

namespace warmstone {

CacheModel::Outcome CacheModel::Read(const Request& request) {
  Entry& entry = entries_[request.key];
  if (request.scan) scanned_bytes_ += request.bytes;
  if (entry.state != kDead) {
    const Appraiser::Hit hit{request.kind, entry.queue, entry.state, entry.bytes,
                             admitted_bytes_ - entry.admitted_at_bytes};
    if (appraiser_.NoteHit(request.key, hit, contents_)) ++entry.state;
    return Outcome::kHit;
  }
  std::optional<Queue> queue = request.scan ? AdmitScan(entry) : AdmitMiss(request);
  if (request.keep) queue = Queue::kKeep;
  if (!queue) return Outcome::kRefused;

  entry.bytes = request.bytes;
  entry.admitted_at_bytes = admitted_bytes_ += request.bytes;
  appraiser_.NoteAdmission(request.kind, request.bytes, !has_evicted_, contents_);
  Enqueue(request.key, {*queue, kLiveUnread});
  while (contents_.live_bytes > limits_.capacity_bytes || contents_.entries > limits_.max_entries) {
    EvictOne();
  }
  contents_.index_binds = contents_.entries == limits_.max_entries;
  return Outcome::kAdmitted;
}

std::optional<Queue> CacheModel::AdmitMiss(const Request& request) {
  appraiser_.NoteMiss(request.key, request.kind, contents_);
  Candidate candidate = appraiser_.Appraise(request.key, request.kind, request.bytes, contents_);
  candidate.has_unused_flash = !has_evicted_;
  return Admit(admission_, candidate);
}

std::optional<Queue> CacheModel::AdmitScan(Entry& entry) const {
  const bool repeats_and_fits =
      entry.scanned_at_bytes &&
      scanned_bytes_ - *entry.scanned_at_bytes <= limits_.capacity_bytes * 4 / 5;
  entry.scanned_at_bytes = scanned_bytes_;
  if (!repeats_and_fits && scans_ != ScanPolicy::kAlways) return std::nullopt;
  return Queue::kMain;
}

void CacheModel::Enqueue(uint32_t key, EntryFate fate) {
  Entry& entry = entries_[key];
  entry.queue = fate.queue;
  entry.state = fate.state;
  queues_[static_cast<size_t>(fate.queue)].push_back(key);
  queue_bytes_[static_cast<size_t>(fate.queue)] += entry.bytes;
  ++contents_.entries;
  contents_.live_bytes += entry.bytes;
}

void CacheModel::EvictOne() {
  has_evicted_ = true;
  const QueueSizes sizes{queue_bytes_[0], queue_bytes_[1], queue_bytes_[2]};
  const auto queue = static_cast<size_t>(balance_.NextToEvict(sizes));
  assert(sizes.total() == contents_.live_bytes && !queues_[queue].empty());
  const uint32_t key = queues_[queue].front();
  queues_[queue].pop_front();
  Entry& entry = entries_[key];
  queue_bytes_[queue] -= entry.bytes;
  --contents_.entries;
  contents_.live_bytes -= entry.bytes;

  const std::optional<EntryFate> fate = FateAtEviction(entry.queue, entry.state);
  if (entry.queue == Queue::kMain) {
    leaving_bytes_ += entry.bytes;
    if (fate) leaving_hot_bytes_ += entry.bytes;
    if (leaving_bytes_ >= region_bytes_) {
      balance_.NoteOldestOfMain(leaving_hot_bytes_, leaving_bytes_, sizes);
      leaving_bytes_ = leaving_hot_bytes_ = 0;
    }
  }
  entry.state = kDead;
  if (fate) Enqueue(key, *fate);
}

}  // namespace warmstone
