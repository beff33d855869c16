#include "cache/intake.h"

#include <algorithm>

#include "cache/format/compression.h"

namespace warmstone {
namespace {

// What a caller's own judgement counts for, when the write budget is short.
constexpr int kWorthWithoutAdmission = 2;

bool Refuse(Counter& reason, const OfferOptions& options,
            std::atomic<uint64_t> OfferAccount::*in_account) {
  reason.Add();
  if (options.account != nullptr) ++(options.account->*in_account);
  return false;
}

}  // namespace

bool Intake::Offer(const EntryKey& key, uint64_t hash, std::string_view value,
                   const OfferOptions& options) {
  Monitor& monitor = services_.monitor;
  if (options.inherited_heat > 0) parts_.appraiser.AddHeat(hash, options.inherited_heat);
  if (key.kind == EntryKind::kRow) {
    parts_.index.Erase(hash, key.kind);  // Even if the new value is refused.
  } else if (CanServeBlock(hash, options.priority)) {
    return true;
  }
  if (key.bytes.size() + value.size() > max_entry_bytes_) {
    return Refuse(monitor.refused_too_large, options, &OfferAccount::refused_too_large);
  }
  if (closed_ || parts_.index.full() || !SomeVolumeWantsWrites(options.warming)) {
    return !options.warming && Refuse(monitor.dropped, options, &OfferAccount::dropped);
  }

  NewEntry entry{.stored = {key, value}, .hash = hash, .group = options.group};
  if (options.warming) ++entry.state;
  std::string compressed;
  if (options.compress && CompressValue(value, compressed)) {
    entry.stored.value = compressed;
    entry.stored.compressed = true;
  }

  const CacheContents contents = parts_.index.contents();
  Candidate candidate =
      parts_.appraiser.Appraise(hash, key.kind, SizeOfCode(EncodedSize(entry.stored)), contents);
  candidate.has_unused_flash = parts_.writer.has_free_slots() && !contents.index_binds;
  candidate.has_garbage = parts_.writer.has_garbage();
  const int worth = candidate.heat / candidate.weight;
  if (options.priority == Priority::kKeep) return Buffer(Queue::kKeep, entry, kMaxHeat, options);
  if (options.skip_admission) {
    return Buffer(Queue::kMain, entry, std::max(worth, kWorthWithoutAdmission), options);
  }
  const std::optional<Queue> queue = Admit(parts_.admission, candidate);
  if (!queue) {
    return Refuse(monitor.refused_by_admission, options, &OfferAccount::refused_by_admission);
  }
  return Buffer(*queue, entry, worth, options);
}

// A block on a failed device is cached afresh, because that device may never return.
bool Intake::CanServeBlock(uint64_t hash, Priority priority) const {
  const std::optional<EntryLocation> location = parts_.index.Find(hash, EntryKind::kBlock);
  if (!location || (priority == Priority::kKeep && location->queue != Queue::kKeep)) return false;
  return !location->on_flash || parts_.volumes[location->on_flash->volume]->readable();
}

bool Intake::SomeVolumeWantsWrites(bool however_slow) const {
  return std::ranges::any_of(parts_.volumes, [=](const auto& volume) {
    return volume->writable() && (however_slow || volume->back_off().ShouldUse());
  });
}

bool Intake::Buffer(Queue queue, const NewEntry& entry, int worth, const OfferOptions& options) {
  const uint64_t bytes =
      SizeOfCode(EncodedSize(entry.stored)) + SummaryRecordBytes(entry.stored.key.kind, queue);
  if (!services_.budget.ReserveForAdmission(bytes, worth)) {
    return !options.warming &&
           Refuse(services_.monitor.refused_by_budget, options, &OfferAccount::refused_by_budget);
  }
  const bool taken =
      parts_.buffers.Append(queue, entry) ||
      (options.may_wait && parts_.wait_for_buffer() && parts_.buffers.Append(queue, entry));
  if (!taken) {
    services_.budget.Release(bytes);
    return !options.warming && Refuse(services_.monitor.dropped, options, &OfferAccount::dropped);
  }
  services_.monitor.admitted.Add();
  if (options.account != nullptr) {
    ++options.account->admitted;
    options.account->admitted_bytes += bytes;
  }
  parts_.appraiser.NoteAdmission(bytes);
  AdvanceTurnover();
  return true;
}

void Intake::AdvanceTurnover() {
  uint64_t last_bytes = turnover_at_bytes_.load(std::memory_order_relaxed);
  const uint64_t now_bytes = parts_.buffers.admitted_bytes();
  const uint64_t step_bytes = std::max<uint64_t>(parts_.index.live_bytes() / 32, kMinRegionBytes);
  if (now_bytes >= last_bytes + step_bytes &&
      turnover_at_bytes_.compare_exchange_strong(last_bytes, now_bytes)) {
    ++turnover_;
  }
}

}  // namespace warmstone
