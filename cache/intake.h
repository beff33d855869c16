#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "cache/log/region_writer.h"
#include "cache/policy/admission.h"

namespace warmstone {

// Counts a refusal for the cache and for the caller. Returns false.
bool Refuse(Counter& reason, const OfferOptions& options,
            std::atomic<uint64_t> OfferAccount::*in_account);

// The offer path of one device: compression, admission, the write budget, encryption, and then the
// index, which puts the entry in a write buffer. Safe from many threads.
class Intake {
 public:
  struct Parts {
    Volume& volume;
    Index& index;
    const Room& room;
    Appraiser& appraiser;
    Admission admission;
    // Gives the writer a moment. False if that freed no buffer.
    std::function<bool()> wait_for_buffer;
  };

  Intake(Parts parts, const Services& services) : parts_(std::move(parts)), services_(services) {}

  // See FlashCache.
  bool Offer(const EntryKey& key, const EntryName& name, std::string_view value,
             const OfferOptions& options);
  uint32_t turnover() const { return turnover_.load(std::memory_order_relaxed); }
  bool CanServeBlock(const EntryName& name, Priority priority) const;

 private:
  // Where the entry is to start, and its worth to a short write budget. Nothing to refuse it.
  struct Verdict {
    Queue queue;
    int worth;
  };
  std::optional<Verdict> Judge(const EntryName& name, uint64_t bytes,
                               const OfferOptions& options) const;
  Uptake Add(const EntryName& name, std::string_view sealed, Queue queue,
             const OfferOptions& options);
  void NoteAdmission(EntryKind kind, uint64_t bytes, const OfferOptions& options);

  const Parts parts_;
  const Services services_;
  std::atomic<uint32_t> turnover_ = 0;
  std::atomic<uint64_t> turnover_at_bytes_ = 0;
};

}  // namespace warmstone
