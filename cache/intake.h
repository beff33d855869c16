#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "cache/format/sealed_value.h"
#include "cache/log/region_writer.h"
#include "cache/policy/admission.h"

namespace warmstone {

// Counts a refusal for the cache and for the caller. Returns false.
bool Refuse(Counter& reason, const OfferOptions& options,
            std::atomic<uint64_t> OfferAccount::*in_account);

// The offer path of one device: admission, the write budget, encryption, and then the
// index, which puts the entry in a write buffer. Safe from many threads.
class Intake {
 public:
  struct Parts {
    Volume& volume;
    Index& index;
    const Room& room;
    Appraiser& appraiser;
    std::function<void()> wake_writer;
    // Gives the writer a moment. False if that freed no buffer.
    std::function<bool()> wait_for_buffer;
  };

  Intake(Parts parts, const Services& services) : parts_(std::move(parts)), services_(services) {}

  // An offer takes these two steps, between which its value may be made. Both count their refusals.
  std::optional<Admittance> Judge(const EntryName& name, size_t value_bytes,
                                  const OfferOptions& options);
  bool Take(const EntryKey& key, const EntryName& name, const ValueToSeal& value, EntryFate fate,
            const OfferOptions& options);
  uint32_t turnover() const { return turnover_.load(std::memory_order_relaxed); }
  bool CanServeBlock(const EntryName& name, Priority priority) const;

 private:
  bool Fail(Uptake uptake, const OfferOptions& options) const;
  Uptake Add(const EntryName& name, std::string_view sealed, EntryFate fate);
  void NoteAdmission(const EntryName& name, uint64_t bytes, const OfferOptions& options);

  const Parts parts_;
  const Services services_;
  std::atomic<uint32_t> turnover_ = 0;
  std::atomic<uint64_t> turnover_at_bytes_ = 0;
};

}  // namespace warmstone
