#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/common/row_key.h"
#include "db/advisor/row_trials.h"
#include "db/advisor/sample.h"
#include "db/metrics/read_context.h"
#include "util/clock.h"
#include "util/counter.h"
#include "util/hash.h"
#include "util/mutex.h"

namespace warmstone {

// Gathers a Sample of the reads that get past DRAM, so a hit there costs nothing. One that is not
// sampled costs a count and a comparison. Safe from many threads.
class Sampler {
 public:
  // What only a Store knows. They are called from reads, with no lock held.
  struct Host {
    std::function<uint64_t()> count_gets;
    std::function<std::string(uint32_t table_id)> table_name;
  };

  Sampler(const SampledSetup& setup, Host host) : host_(std::move(host)), sample_{setup} {}

  // Goes on from `earlier`, if nothing has been sampled yet and DRAM was the same. Otherwise that
  // stands in until the new sample is large enough, so that a moment's use loses nothing.
  void Resume(Sample earlier);

  void NoteFlashRow(const RowKey& row, std::string_view value) {
    flash_rows_.Add();
    if (Wants(Mix64(row.hash))) Add(Describe(row, value));
  }

  // A `hash` is well mixed, and the same for a block or an extent in every process.
  void NoteBlock(std::string_view table, uint64_t hash, size_t bytes, bool for_cursor = false);
  void NoteScanExtent(std::string_view table, uint64_t hash, size_t bytes);
  void NoteCompacted(std::string_view table, uint64_t bytes);

  // A secondary cache hides its hits from the file system. So once this has been called, its
  // lookups are the sample, and NoteBlock() only says how large a block is.
  void NoteVictimLookup(uint64_t hash);

  // Compresses the rows on trial first, which may take milliseconds.
  // Also ends a rest: a full sample of few rows and blocks takes a large share of the reads, which
  // costs too much to go on with all the time.
  Sample Copy();

 private:
  friend class RowFetch;

  bool Wants(uint64_t hash) const { return hash <= most_hash_.load(std::memory_order_relaxed); }
  SampledRead Describe(const RowKey& row, std::string_view value);
  SampledRead Describe(ReadKind kind, std::string_view table, uint64_t hash, size_t bytes);
  void Finish(RowFetch& fetch);
  void NoteTrial(const RowTrials::Result& trial);
  void Add(const SampledRead& read);
  // Brings the newest stretch's totals up to date, and starts another if it is long enough.
  // A rest lasts until the next call, and what happens in it is left out.
  void Settle(bool then_rest);
  uint16_t TableIndex(std::string_view name) REQUIRES(mutex_);
  void FreeUnusedTables() REQUIRES(mutex_);

  const Host host_;
  const TimePoint start_ = SystemClock().Now();
  std::atomic<uint64_t> most_hash_ = UINT64_MAX;
  std::atomic<bool> has_victims_ = false;
  std::atomic<size_t> mean_block_bytes_ = 0;
  Counter block_reads_;
  Counter cursor_block_reads_;
  Counter flash_rows_;
  Counter scan_bytes_;
  RowTrials trials_;

  Mutex mutex_;
  Sample sample_ GUARDED_BY(mutex_);
  std::optional<Sample> stand_in_ GUARDED_BY(mutex_);
  ReadTotals settled_ GUARDED_BY(mutex_);
  bool resting_ GUARDED_BY(mutex_) = false;
  std::map<std::string, uint16_t, std::less<>> tables_by_name_ GUARDED_BY(mutex_) = {{"", 0}};
  std::map<uint32_t, uint16_t> tables_by_id_ GUARDED_BY(mutex_);
  std::vector<uint16_t> free_tables_ GUARDED_BY(mutex_);
  size_t reads_to_next_freeing_ GUARDED_BY(mutex_) = 0;
};

// The rows that this thread fetches from the database while it exists, and their blocks, which
// other threads may help to read.
class RowFetch {
 public:
  // `sampler` may be null.
  explicit RowFetch(Sampler* sampler) : sampler_(sampler) {}
  ~RowFetch() {
    if (!pending_.empty()) sampler_->Finish(*this);
  }

  void Found(const RowKey& row, std::string_view value) {
    ++found_count_;
    if (sampler_ == nullptr || !sampler_->Wants(Mix64(row.hash))) return;
    pending_.push_back(sampler_->Describe(row, value));
  }

 private:
  friend class Sampler;

  Sampler* const sampler_;
  const ScopedValue<RowFetch*> current_{ThisThreadReads().caller.row_fetch, this};
  uint64_t found_count_ = 0;
  std::atomic<uint64_t> block_count_ = 0;
  std::vector<SampledRead> pending_;  // Blocks are added under the sampler's lock.
};

}  // namespace warmstone
