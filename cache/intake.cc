#include "cache/intake.h"

#include <algorithm>

namespace warmstone {

bool Refuse(Counter& reason, const OfferOptions& options,
            std::atomic<uint64_t> OfferAccount::*in_account) {
  reason.Add();
  if (options.account != nullptr) ++(options.account->*in_account);
  return false;
}

std::optional<Admittance> Intake::Judge(const EntryName& name, size_t value_bytes,
                                        const OfferOptions& options) {
  if (options.warming && options.may_wait && parts_.index.loading()) parts_.wait_for_buffer();
  if (parts_.index.loading() || parts_.index.full() || !parts_.volume.writable() ||
      !(options.warming || parts_.volume.back_off().ShouldUse())) {
    Fail(Uptake::kNoRoom, options);
    return std::nullopt;
  }
  const uint64_t bytes = StoredBytes(name.kind, kSealedValueOverheadBytes + value_bytes);
  // A refill knows better which rows should have the room than a block that was read for one.
  const bool is_reserved = options.row && services_.monitor.refill.running;
  const uint64_t misses = parts_.appraiser.misses();
  const std::optional<Admittance> verdict = parts_.appraiser.Judge(
      {name, bytes, options, parts_.room.has_unused_flash && !is_reserved, parts_.room.has_garbage},
      parts_.index.contents());
  if (parts_.appraiser.misses() / Appraiser::kMissesPerReview !=
      misses / Appraiser::kMissesPerReview) {
    parts_.wake_writer();
  }
  if (!verdict) {
    Refuse(services_.monitor.refused_by_admission, options, &OfferAccount::refused_by_admission);
  } else if (!services_.budget.Admits(bytes, verdict->worth)) {
    Fail(Uptake::kNoBudget, options);
    return std::nullopt;
  }
  return verdict;
}

bool Intake::Take(const EntryKey& key, const EntryName& name, const ValueToSeal& value,
                  EntryFate fate, const OfferOptions& options) {
  const std::string sealed = value.Seal(key);
  Uptake uptake = Add(name, sealed, fate);
  if (uptake == Uptake::kNoRoom && options.may_wait && parts_.wait_for_buffer()) {
    uptake = Add(name, sealed, fate);
  }
  if (uptake != Uptake::kTaken) return Fail(uptake, options);
  NoteAdmission(name, StoredBytes(name.kind, sealed.size()), options);
  return true;
}

bool Intake::Fail(Uptake uptake, const OfferOptions& options) const {
  if (options.warming) return false;
  Monitor& monitor = services_.monitor;
  return uptake == Uptake::kNoBudget
             ? Refuse(monitor.refused_by_budget, options, &OfferAccount::refused_by_budget)
             : Refuse(monitor.dropped, options, &OfferAccount::dropped);
}

// A block on a failed device is cached afresh, because that device may never return.
bool Intake::CanServeBlock(const EntryName& name, Priority priority) const {
  const Matches matches = parts_.index.Find(name);
  return matches.count > 0 && parts_.volume.readable() &&
         (priority != Priority::kKeep || matches.found[0].item.queue == Queue::kKeep);
}

Uptake Intake::Add(const EntryName& name, std::string_view sealed, EntryFate fate) {
  return name.kind == EntryKind::kRow ? parts_.index.RowsOf(name).Add(name, sealed, fate.queue)
                                      : parts_.index.BlocksOf(name).Add(name, sealed, fate);
}

void Intake::NoteAdmission(const EntryName& name, uint64_t bytes, const OfferOptions& options) {
  services_.monitor.admitted.Add();
  if (options.account != nullptr) {
    ++options.account->admitted;
    options.account->admitted_bytes += bytes;
  }
  const CacheContents contents = parts_.index.contents();
  parts_.appraiser.NoteAdmission(name, bytes);
  const uint64_t now_bytes = parts_.index.commons().buffers.NoteAdmitted(bytes);
  uint64_t last_bytes = turnover_at_bytes_.load(std::memory_order_relaxed);
  const uint64_t step_bytes = std::max<uint64_t>(contents.live_bytes / 32, kMinRegionBytes);
  if (now_bytes >= last_bytes + step_bytes &&
      turnover_at_bytes_.compare_exchange_strong(last_bytes, now_bytes)) {
    ++turnover_;
  }
}

}  // namespace warmstone
