#include "cache/intake.h"

#include <algorithm>

#include "cache/format/sealed_value.h"

namespace warmstone {
namespace {

// What a caller's own judgement counts for, when the write budget is short.
constexpr int kWorthWithoutAdmission = 2;

}  // namespace

bool Refuse(Counter& reason, const OfferOptions& options,
            std::atomic<uint64_t> OfferAccount::*in_account) {
  reason.Add();
  if (options.account != nullptr) ++(options.account->*in_account);
  return false;
}

bool Intake::Offer(const EntryKey& key, const EntryName& name, std::string_view value,
                   const OfferOptions& options) {
  Monitor& monitor = services_.monitor;
  const auto fail = [&](Uptake uptake) {
    if (options.warming) return false;
    return uptake == Uptake::kNoBudget
               ? Refuse(monitor.refused_by_budget, options, &OfferAccount::refused_by_budget)
               : Refuse(monitor.dropped, options, &OfferAccount::dropped);
  };
  if (options.warming && options.may_wait && parts_.index.loading()) parts_.wait_for_buffer();
  if (parts_.index.loading() || parts_.index.full() || !parts_.volume.writable() ||
      !(options.warming || parts_.volume.back_off().ShouldUse())) {
    return fail(Uptake::kNoRoom);
  }

  const ValueToSeal stored(value, options.compress);
  const uint64_t bytes = StoredBytes(name.kind, stored.sealed_bytes());
  const std::optional<Verdict> verdict = Judge(name, bytes, options);
  if (!verdict) {
    return Refuse(monitor.refused_by_admission, options, &OfferAccount::refused_by_admission);
  }
  if (!services_.budget.Admits(bytes, verdict->worth)) return fail(Uptake::kNoBudget);

  const std::string sealed = stored.Seal(key);
  Uptake uptake = Add(name, sealed, verdict->queue, options);
  if (uptake == Uptake::kNoRoom && options.may_wait && parts_.wait_for_buffer()) {
    uptake = Add(name, sealed, verdict->queue, options);
  }
  if (uptake != Uptake::kTaken) return fail(uptake);
  NoteAdmission(name.kind, bytes, options);
  return true;
}

// A block on a failed device is cached afresh, because that device may never return.
bool Intake::CanServeBlock(const EntryName& name, Priority priority) const {
  const Matches matches = parts_.index.Find(name);
  return matches.count > 0 && parts_.volume.readable() &&
         (priority != Priority::kKeep || matches.found[0].item.queue == Queue::kKeep);
}

std::optional<Intake::Verdict> Intake::Judge(const EntryName& name, uint64_t bytes,
                                             const OfferOptions& options) const {
  if (options.priority == Priority::kKeep && name.kind == EntryKind::kBlock) {
    return Verdict{Queue::kKeep, kMaxHeat};
  }
  Candidate candidate =
      parts_.appraiser.Appraise(name.hash, name.kind, bytes, parts_.index.contents());
  candidate.has_unused_flash = parts_.room.unused_slots > 0;
  candidate.has_garbage = parts_.room.has_garbage;
  const int worth = candidate.heat / candidate.weight;
  if (options.skip_admission) return Verdict{Queue::kMain, std::max(worth, kWorthWithoutAdmission)};
  const std::optional<Queue> queue = Admit(parts_.admission, candidate);
  return queue ? std::optional(Verdict{*queue, worth}) : std::nullopt;
}

Uptake Intake::Add(const EntryName& name, std::string_view sealed, Queue queue,
                   const OfferOptions& options) {
  if (name.kind == EntryKind::kRow) return parts_.index.RowsOf(name).Add(name, sealed, queue);
  const auto state = static_cast<EntryState>(kLiveUnread + (options.warming ? 1 : 0));
  return parts_.index.BlocksOf(name).Add(name, sealed, {queue, state});
}

void Intake::NoteAdmission(EntryKind kind, uint64_t bytes, const OfferOptions& options) {
  services_.monitor.admitted.Add();
  if (options.account != nullptr) {
    ++options.account->admitted;
    options.account->admitted_bytes += bytes;
  }
  const CacheContents contents = parts_.index.contents();
  parts_.appraiser.NoteAdmission(kind, bytes, parts_.room.unused_slots > 0, contents);
  const uint64_t now_bytes = parts_.index.commons().buffers.NoteAdmitted(bytes);
  uint64_t last_bytes = turnover_at_bytes_.load(std::memory_order_relaxed);
  const uint64_t step_bytes = std::max<uint64_t>(contents.live_bytes / 32, kMinRegionBytes);
  if (now_bytes >= last_bytes + step_bytes &&
      turnover_at_bytes_.compare_exchange_strong(last_bytes, now_bytes)) {
    ++turnover_;
  }
}

}  // namespace warmstone
