#include "db/advisor/cache_model.h"

#include <algorithm>

namespace warmstone {

CacheModel::CacheModel(const Shape& shape, size_t key_count) : shape_(shape), entries_(key_count) {}

CacheModel::Outcome CacheModel::Read(const Request& request) {
  Entry& entry = entries_[request.key];
  if (request.scan) scanned_bytes_ += request.bytes;
  if (entry.queue) {
    NoteHit(entry);
    return Outcome::kHit;
  }
  const std::optional<Queue> queue = request.scan ? AdmitScan(entry) : Admit(request, entry);
  if (!queue && !request.keep) return Outcome::kRefused;

  entry.bytes = request.bytes;
  entry.credits = 0;
  entry.admitted_at_bytes = admitted_bytes_ += request.bytes;
  recent_entry_bytes_ += (request.bytes - recent_entry_bytes_) / std::min(entries() + 1, 256.0);
  Enqueue(request.key, request.keep ? Queue::kKeep : queue.value_or(Queue::kMain));
  while (used_bytes() > shape_.capacity_bytes || entries() > shape_.max_entries) EvictOne();
  return Outcome::kAdmitted;
}

double CacheModel::entries() const {
  return static_cast<double>(queues_[0].size() + queues_[1].size() + queues_[2].size());
}

double CacheModel::MeanEntryBytes() const {
  return entries() > 0 ? used_bytes() / entries() : 4096;
}

int CacheModel::Weight(uint32_t bytes) const {
  double typical_bytes = std::min(MeanEntryBytes(), recent_entry_bytes_);
  if (IndexBinds()) {
    typical_bytes = std::max(typical_bytes, shape_.capacity_bytes / shape_.max_entries);
  }
  return std::max(static_cast<int>(bytes / (typical_bytes + 1)), 1);
}

void CacheModel::AddHeat(Entry& entry) const {
  entry.heat = std::min((entry.heat >> std::min(era_ - entry.heat_era, 4U)) + 1, kMaxHeat);
  entry.heat_era = era_;
}

void CacheModel::NoteHit(Entry& entry) {
  AddHeat(entry);
  const bool in_burst = entry.queue == Queue::kProbation &&
                        admitted_bytes_ - entry.admitted_at_bytes < used_bytes() / 32;
  if (in_burst || entry.heat < std::min(Weight(entry.bytes), kMaxHeat)) return;
  entry.credits = std::min(entry.credits + 1, 2);
}

std::optional<Queue> CacheModel::Admit(const Request& request, Entry& entry) {
  const double entries_when_full =
      std::min(shape_.capacity_bytes / MeanEntryBytes(), shape_.max_entries);
  if (++misses_in_era_ > 2 * entries_when_full) {
    misses_in_era_ = 0;
    ++era_;
  }
  AddHeat(entry);
  const double index_weight =
      IndexBinds() ? shape_.capacity_bytes / shape_.max_entries / (request.bytes + 1) : 0;
  return PolicyFor(shape_.admission)
      .Admit({.kind = request.kind,
              .heat = entry.heat,
              .weight = Weight(request.bytes),
              .index_weight = static_cast<int>(std::min<double>(index_weight, kMaxHeat)),
              .has_unused_flash = !has_evicted_ && !IndexBinds()});
}

std::optional<Queue> CacheModel::AdmitScan(Entry& entry) const {
  const bool repeats_and_fits =
      entry.scanned_at_bytes &&
      scanned_bytes_ - *entry.scanned_at_bytes <= shape_.capacity_bytes * 4 / 5;
  entry.scanned_at_bytes = scanned_bytes_;
  if (!repeats_and_fits && shape_.scans != ScanPolicy::kAlways) return std::nullopt;
  return Queue::kMain;
}

void CacheModel::Enqueue(uint32_t key, Queue queue) {
  entries_[key].queue = queue;
  queues_[static_cast<size_t>(queue)].push_back(key);
  BytesIn(queue) += entries_[key].bytes;
}

Queue CacheModel::VictimQueue() {
  if (BytesIn(Queue::kKeep) > used_bytes() * 0.94) return Queue::kKeep;
  const double shared_bytes = BytesIn(Queue::kProbation) + BytesIn(Queue::kMain);
  const double allowed_bytes =
      std::clamp(wanted_probation_bytes_, shared_bytes * 0.1, shared_bytes * 0.8);
  return BytesIn(Queue::kProbation) > allowed_bytes ? Queue::kProbation : Queue::kMain;
}

void CacheModel::EvictOne() {
  has_evicted_ = true;
  const Queue queue = VictimQueue();
  std::deque<uint32_t>& keys = queues_[static_cast<size_t>(queue)];
  const uint32_t key = keys.front();
  keys.pop_front();
  Entry& entry = entries_[key];
  BytesIn(queue) -= entry.bytes;
  entry.queue.reset();
  if (queue == Queue::kMain) AdaptProbation(entry);
  if (entry.credits == 0) return;
  entry.credits = queue == Queue::kProbation ? 0 : entry.credits - 1;
  Enqueue(key, queue == Queue::kProbation ? Queue::kMain : queue);
}

// A real region would hold too few sampled entries to judge by, so this takes four for one.
void CacheModel::AdaptProbation(const Entry& oldest_of_main) {
  const double step_bytes = shape_.capacity_bytes / 64;
  passed_main_bytes_ += oldest_of_main.bytes;
  if (oldest_of_main.credits > 0) passed_hot_bytes_ += oldest_of_main.bytes;
  if (passed_main_bytes_ < step_bytes) return;
  wanted_probation_bytes_ = passed_hot_bytes_ < passed_main_bytes_ / 4
                                ? BytesIn(Queue::kProbation) + 2 * step_bytes
                                : std::max(wanted_probation_bytes_ - 4 * step_bytes, 0.0);
  passed_main_bytes_ = passed_hot_bytes_ = 0;
}

}  // namespace warmstone
