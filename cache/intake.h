#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "cache/log/log_writer.h"
#include "cache/policy/admission.h"

namespace warmstone {

// The offer path: admission, compression, the write budget, then a write buffer. Safe from many
// threads.
class Intake {
 public:
  struct Parts {
    const Volumes& volumes;
    Index& index;
    WriteBuffers& buffers;
    const LogWriter& writer;
    Appraiser& appraiser;
    Admission admission;
    // Gives the writer a moment. False if that freed no buffer.
    std::function<bool()> wait_for_buffer;
  };

  Intake(Parts parts, const Services& services, uint32_t region_bytes)
      : parts_(std::move(parts)), services_(services), max_entry_bytes_(region_bytes / 8 * 7) {}

  // See FlashCache.
  bool Offer(const EntryKey& key, uint64_t hash, std::string_view value,
             const OfferOptions& options);
  size_t max_entry_bytes() const { return max_entry_bytes_; }
  uint32_t turnover() const { return turnover_.load(std::memory_order_relaxed); }
  bool CanServeBlock(uint64_t hash, Priority priority) const;
  // Offers that begin after this are dropped.
  void Close() { closed_ = true; }

 private:
  bool SomeVolumeWantsWrites(bool however_slow) const;
  bool Buffer(Queue queue, const NewEntry& entry, int worth, const OfferOptions& options);
  void AdvanceTurnover();

  const Parts parts_;
  const Services services_;
  const size_t max_entry_bytes_;
  std::atomic<bool> closed_ = false;
  std::atomic<uint32_t> turnover_ = 0;
  std::atomic<uint64_t> turnover_at_bytes_ = 0;
};

}  // namespace warmstone
