#include "db/advisor/sampler.h"

#include <algorithm>
#include <bit>
#include <chrono>

#include "cache/format/layout.h"
#include "util/guard.h"

namespace warmstone {
namespace {

constexpr uint64_t kReadsPerStretch = 256;
constexpr uint8_t kLeastLevelWithoutRests = 3;
// Once a table has had a full trial, it only has to follow changes in its values.
constexpr uint32_t kRowsPerLaterTrialRow = 64;

SampledRead MakeRead(ReadKind kind, uint64_t hash, size_t bytes) {
  constexpr size_t kLargestBytes = kMaxRegionBytes - kMaxRegionBytes / 1024;
  return {.name = static_cast<uint32_t>(hash),
          .size = CodeOfSize(static_cast<uint32_t>(std::min(bytes, kLargestBytes))),
          .kind = kind,
          .level = static_cast<uint8_t>(std::countl_zero(hash))};
}

}  // namespace

void Sampler::Resume(Sample earlier) {
  const MutexLock lock(mutex_);
  const SampledSetup setup = sample_.setup;
  if (sample_.reads.size() >= kEnoughSampledReads || earlier.reads.empty()) return;
  const bool sees_same_reads = earlier.setup.dram_bytes == setup.dram_bytes &&
                               earlier.setup.caches_rows == setup.caches_rows;
  if (!sample_.reads.empty() || sample_.tables.size() > 1 || !sees_same_reads) {
    stand_in_ = std::move(earlier);
    return;
  }
  sample_ = std::move(earlier);
  sample_.setup = setup;
  most_hash_ = UINT64_MAX >> sample_.level;
  for (size_t i = 0; i < sample_.tables.size(); ++i) {
    tables_by_name_.emplace(sample_.tables[i].name, static_cast<uint16_t>(i));
  }
}

void Sampler::NoteBlock(std::string_view table, uint64_t hash, size_t bytes, bool for_cursor) {
  if (has_victims_.load(std::memory_order_relaxed)) {
    const size_t mean = mean_block_bytes_.load(std::memory_order_relaxed);  // A race loses a size.
    mean_block_bytes_.store(mean == 0 ? bytes : (mean * 15 + bytes) / 16,
                            std::memory_order_relaxed);
    return;
  }
  if (for_cursor) {
    cursor_block_reads_.Add();
    if (Wants(hash)) Add(Describe(ReadKind::kBlockOfCursor, table, hash, bytes));
    return;
  }
  block_reads_.Add();
  RowFetch* const fetch = ThisThreadReads().caller.row_fetch;
  const bool for_row = fetch != nullptr && fetch->sampler_ == this;
  if (for_row) fetch->block_count_.fetch_add(1, std::memory_order_relaxed);
  if (!Wants(hash)) return;
  const SampledRead read = Describe(ReadKind::kBlock, table, hash, bytes);
  if (for_row) {
    const MutexLock lock(mutex_);
    fetch->pending_.push_back(read);
  } else {
    Add(read);
  }
}

void Sampler::NoteScanExtent(std::string_view table, uint64_t hash, size_t bytes) {
  if (has_victims_.load(std::memory_order_relaxed)) return;
  scan_bytes_.Add(bytes);
  if (Wants(hash)) Add(Describe(ReadKind::kScanExtent, table, hash, bytes));
}

void Sampler::NoteCompacted(std::string_view table, uint64_t bytes) {
  const MutexLock lock(mutex_);
  sample_.tables[TableIndex(table)].compacted_bytes += bytes;
}

void Sampler::NoteVictimLookup(uint64_t hash) {
  if (!has_victims_.load(std::memory_order_relaxed)) has_victims_ = true;
  const bool for_cursor = ThisThreadReads().readahead != nullptr;
  (for_cursor ? cursor_block_reads_ : block_reads_).Add();
  if (!Wants(hash)) return;
  const size_t bytes = mean_block_bytes_.load(std::memory_order_relaxed);
  Add(MakeRead(for_cursor ? ReadKind::kBlockOfCursor : ReadKind::kBlock, hash,
               bytes != 0 ? bytes : kPageBytes));
}

Sample Sampler::Copy() {
  for (const RowTrials::Result& trial : trials_.Run()) NoteTrial(trial);
  Settle(/*then_rest=*/false);
  const MutexLock lock(mutex_);
  return stand_in_ && stand_in_->reads.size() > sample_.reads.size() ? *stand_in_ : sample_;
}

SampledRead Sampler::Describe(const RowKey& row, std::string_view value) {
  SampledRead read = MakeRead(ReadKind::kRow, Mix64(row.hash), row.key.size() + value.size());
  read.cost = SampledRead::kUnknownCost;
  MutexLock lock(mutex_);
  if (const auto known = tables_by_id_.find(row.table_id); known != tables_by_id_.end()) {
    read.table = known->second;
  } else {
    lock.unlock();
    const std::string name = host_.table_name ? host_.table_name(row.table_id) : "";
    lock.lock();
    if (tables_by_id_.size() >= kMaxSampledTables) tables_by_id_.clear();
    read.table = tables_by_id_[row.table_id] = TableIndex(name);
  }
  const SampledTable& table = sample_.tables[read.table];
  if (!RowTrials::IsFull(table.compressed_rows, table.row_bytes) ||
      read.name % kRowsPerLaterTrialRow == 0) {
    trials_.Add(table.name, row, value);
  }
  return read;
}

SampledRead Sampler::Describe(ReadKind kind, std::string_view table, uint64_t hash, size_t bytes) {
  SampledRead read = MakeRead(kind, hash, bytes);
  const MutexLock lock(mutex_);
  read.table = TableIndex(table);
  return read;
}

// The rows share the cost of the blocks. If no row was found, only the blocks can save a read.
void Sampler::Finish(RowFetch& fetch) {
  for (SampledRead& read : fetch.pending_) {
    if (read.kind == ReadKind::kRow) {
      read.cost = static_cast<uint8_t>(
          std::min<uint64_t>(fetch.block_count_ * SampledRead::kCostOfOneRead / fetch.found_count_,
                             SampledRead::kUnknownCost - 1));
    } else if (fetch.found_count_ > 0) {
      read.kind = ReadKind::kBlockOfRow;
    }
    IgnoringExceptions([&] { Add(read); });  // A destructor calls this.
  }
}

// Fewer rows make a worse dictionary than flash would have.
void Sampler::NoteTrial(const RowTrials::Result& trial) {
  const MutexLock lock(mutex_);
  const auto known = tables_by_name_.find(trial.table);
  if (known == tables_by_name_.end()) return;
  SampledTable& table = sample_.tables[known->second];
  if (trial.rows < table.compressed_rows && !RowTrials::IsFull(trial.rows, trial.bytes)) return;
  table.compressed_rows = trial.rows;
  table.row_bytes = trial.bytes;
  table.compressed_row_bytes = trial.compressed_bytes;
}

void Sampler::Add(const SampledRead& read) {
  MutexLock lock(mutex_);
  if (read.level < sample_.level) return;
  const uint8_t level = sample_.level;
  const size_t count = sample_.reads.size();
  sample_.Add(read);
  if (sample_.level != level) most_hash_ = UINT64_MAX >> sample_.level;
  if (reads_to_next_freeing_ > 0) --reads_to_next_freeing_;
  if (sample_.reads.size() >= kEnoughSampledReads) stand_in_.reset();
  const bool rest =
      sample_.reads.size() < count && sample_.level == level && level < kLeastLevelWithoutRests;
  if (!rest && sample_.stretches.back().read_count < kReadsPerStretch) return;
  lock.unlock();
  Settle(rest);
}

void Sampler::Settle(bool then_rest) {
  const auto age = std::chrono::floor<std::chrono::milliseconds>(SystemClock().Now() - start_);
  ReadTotals now{.gets = host_.count_gets ? host_.count_gets() : 0,
                 .block_reads = block_reads_.Sum(),
                 .flash_rows = flash_rows_.Sum(),
                 .scan_bytes = scan_bytes_.Sum(),
                 .milliseconds = static_cast<uint64_t>(age.count()),
                 .cursor_block_reads = cursor_block_reads_.Sum()};
  now.cold_starts = now.block_reads + now.flash_rows > 0 ? 1 : 0;
  const MutexLock lock(mutex_);
  const ReadTotals since = now - settled_;
  settled_ += since;
  Stretch& newest = sample_.stretches.back();
  if (!resting_) newest.totals += since;
  if (std::exchange(resting_, then_rest) != then_rest) {
    most_hash_ = then_rest ? 0 : UINT64_MAX >> sample_.level;
  }
  if (newest.read_count >= kReadsPerStretch && sample_.stretches.size() < kMaxStretches) {
    sample_.stretches.emplace_back();
  }
}

uint16_t Sampler::TableIndex(std::string_view name) {
  name = name.substr(0, kMaxSampledNameBytes);
  if (const auto known = tables_by_name_.find(name); known != tables_by_name_.end()) {
    return known->second;
  }
  if (sample_.tables.size() < kMaxSampledTables) {
    free_tables_.push_back(static_cast<uint16_t>(sample_.tables.size()));
    sample_.tables.emplace_back();
  } else if (free_tables_.empty() && reads_to_next_freeing_ == 0) {
    FreeUnusedTables();
  }
  if (free_tables_.empty()) return 0;
  const uint16_t index = free_tables_.back();
  free_tables_.pop_back();
  sample_.tables[index] = {std::string(name)};
  return tables_by_name_[std::string(name)] = index;
}

void Sampler::FreeUnusedTables() {
  std::vector<bool> used(sample_.tables.size());
  for (const SampledRead& read : sample_.reads) used[read.table] = true;
  for (size_t i = 1; i < used.size(); ++i) {
    if (used[i]) continue;
    tables_by_name_.erase(std::exchange(sample_.tables[i], {}).name);
    free_tables_.push_back(static_cast<uint16_t>(i));
  }
  tables_by_id_.clear();
  reads_to_next_freeing_ = kEnoughSampledReads;
}

}  // namespace warmstone
