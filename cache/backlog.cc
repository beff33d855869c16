#include "cache/backlog.h"

#include <utility>

#include "util/guard.h"

namespace warmstone {
namespace {

constexpr uint64_t kBytesWorthWaking = Backlog::kMaxBytes / 8;

uint64_t BitOf(const EntryName& name) { return uint64_t{1} << (name.hash >> 6 & 63); }
uint64_t MemoryOf(const WaitingEntry& entry) { return sizeof entry + entry.bytes.size(); }

}  // namespace

bool Backlog::Add(WaitingEntry entry, uint64_t most_bytes) {
  const uint64_t bytes = MemoryOf(entry);
  if (bytes_.load(std::memory_order_relaxed) + bytes > most_bytes) {
    finish_(entry);
    return false;
  }
  Stripe& stripe = StripeOf(entry.name);
  const MutexLock lock(stripe.mutex);
  stripe.bits |= BitOf(stripe.entries.emplace_back(std::move(entry)).name);
  const uint64_t before = bytes_.fetch_add(bytes, std::memory_order_relaxed);
  return before / kBytesWorthWaking != (before + bytes) / kBytesWorthWaking;
}

void Backlog::Finish(const EntryName& name) {
  Stripe& stripe = StripeOf(name);
  if ((stripe.bits & BitOf(name)) != 0) FinishIn(stripe, &name);
}

void Backlog::FinishAll() {
  for (Stripe& stripe : stripes_) {
    if (stripe.bits != 0) FinishIn(stripe, nullptr);
  }
}

void Backlog::FinishIn(Stripe& stripe, const EntryName* name) {
  const auto is_due = [name](const WaitingEntry& entry) {
    return name == nullptr || entry.name.hash == name->hash;
  };
  const MutexLock lock(stripe.mutex);
  uint64_t bits = 0;
  for (const WaitingEntry& entry : stripe.entries) {
    if (is_due(entry)) {
      IgnoringExceptions([&] { finish_(entry); });
      bytes_.fetch_sub(MemoryOf(entry), std::memory_order_relaxed);
    } else {
      bits |= BitOf(entry.name);
    }
  }
  std::erase_if(stripe.entries, is_due);
  stripe.bits = bits;
}

}  // namespace warmstone
