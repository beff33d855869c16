// Spares a reader the compressing, sealing and indexing of what it has missed.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cache/common/entry.h"
#include "cache/policy/eviction.h"
#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

// An entry that admission has accepted. It owns all that it names.
struct WaitingEntry {
  EntryKey key() const {
    return {name.kind, std::string_view(bytes).substr(0, key_bytes), &secret};
  }
  std::string_view value() const { return std::string_view(bytes).substr(key_bytes); }

  EntryName name;
  EntryFate fate;
  Secret secret;
  std::string bytes;
  size_t key_bytes = 0;
  Encoding::Function encode;
  bool compress = false;
  std::shared_ptr<OfferAccount> account;
};

// Entries that wait for a background thread to finish them. Whoever is about to use a name finishes
// its entry first, so no lookup or erase can tell that it had waited. Safe from many threads.
class Backlog {
 public:
  static constexpr uint64_t kMaxBytes = 512 << 10;

  // `finish` runs under a lock that is taken before all of an engine's. If it throws, the entry is
  // lost.
  explicit Backlog(std::function<void(const WaitingEntry&)> finish) : finish_(std::move(finish)) {}

  // Finishes the entry at once if over `most_bytes` would be waiting. Returns whether it is time to
  // wake the thread, which costs more than an entry does.
  bool Add(WaitingEntry entry, uint64_t most_bytes = kMaxBytes);
  void Finish(const EntryName& name);
  // Those that were added before the call.
  void FinishAll();

 private:
  struct alignas(kCacheLineBytes) Stripe {
    Mutex mutex;
    std::vector<WaitingEntry> entries GUARDED_BY(mutex);
    // A bit for each entry, until it is finished. So most uses of a name need no lock.
    std::atomic<uint64_t> bits = 0;
  };

  Stripe& StripeOf(const EntryName& name) { return stripes_[name.hash % stripes_.size()]; }
  // All of them, without a name.
  void FinishIn(Stripe& stripe, const EntryName* name);

  const std::function<void(const WaitingEntry&)> finish_;
  std::array<Stripe, 64> stripes_;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace warmstone
