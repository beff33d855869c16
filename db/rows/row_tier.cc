#include "db/rows/row_tier.h"

#include <rocksdb/perf_context.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/snapshot.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"
#include "db/rows/flush_warming.h"
#include "db/rows/row_refill.h"

namespace warmstone {
namespace {

// Tells where the reads that this thread makes while it exists find their rows. Of many rows it
// cannot tell which came from where, and they count as the disk's unless few of their blocks did.
class OriginProbe {
 public:
  OriginProbe() {
    if (level_ < rocksdb::kEnableCount) rocksdb::SetPerfLevel(rocksdb::kEnableCount);
  }
  OriginProbe(const OriginProbe&) = delete;
  OriginProbe& operator=(const OriginProbe&) = delete;
  ~OriginProbe() { rocksdb::SetPerfLevel(level_); }

  RowCache::Origin origin() const {
    using enum RowCache::Origin;
    const uint64_t on_flash = reads_.blocks_on_flash - on_flash_before_;
    if (on_flash > 3 * (reads_.blocks_off_flash - off_flash_before_)) return kBlockOnFlash;
    if (on_flash > 0 || reads_.disk_reads != disk_reads_before_) return kDisk;
    return DramHits() != dram_hits_before_ ? kBlockInDram : kWriteBuffer;
  }

 private:
  static uint64_t DramHits() { return rocksdb::get_perf_context()->block_cache_hit_count; }

  const rocksdb::PerfLevel level_ = rocksdb::GetPerfLevel();
  const ReadContext& reads_ = ThisThreadReads();
  const uint64_t on_flash_before_ = reads_.blocks_on_flash;
  const uint64_t off_flash_before_ = reads_.blocks_off_flash;
  const uint64_t disk_reads_before_ = reads_.disk_reads;
  const uint64_t dram_hits_before_ = DramHits();
};

void SampleIfFromFlash(Sampler* sampler, const RowCache::Read& read) {
  if (read.in_dram || !read.found || sampler == nullptr) return;
  sampler->NoteFlashRow(read.row, read.value);
}

}  // namespace

bool RowTier::Suits(const rocksdb::Options& options) {
  return options.compaction_filter == nullptr && options.compaction_filter_factory == nullptr &&
         options.compaction_style != rocksdb::kCompactionStyleFIFO && options.wal_filter == nullptr;
}

RowTier::RowTier(std::shared_ptr<FlashCache> flash, std::shared_ptr<rocksdb::Cache> block_cache,
                 size_t dictionary_bytes, RowHost& host, Sampler* sampler,
                 rocksdb::Options& options)
    : flash_(std::move(flash)),
      host_(host),
      sampler_(sampler),
      rows_(block_cache->GetCapacity(), flash_, flash_ != nullptr ? host.RowSecret() : Secret(),
            dictionary_bytes),
      balancer_(rows_, std::move(block_cache), options.statistics) {
  if (flash_ == nullptr) return;
  rows_.codec().Load(host.ReadDictionaries(),
                     [&host](std::string_view sealed) { return host.SaveDictionaries(sealed); });
  recovery_ = std::make_unique<RowRecovery>(flash_->recovered_tag(), host.OpeningMark(),
                                            host.expiry_clock(), rows_);
  journal_ = std::make_shared<RowJournal>(*flash_, rows_, host);
  options.wal_filter = recovery_.get();
  options.listeners.push_back(journal_);
  options.table_properties_collector_factories.push_back(NewFlushWarming(rows_, host));
}

RowTier::~RowTier() {
  if (journal_ != nullptr) journal_->StopThread();
}

Status RowTier::Start(rocksdb::DB& db) {
  sweeper_.Start(db);
  if (flash_ == nullptr) return {};
  if (const Status verdict = recovery_->Verdict(db.GetLatestSequenceNumber()); !verdict.ok()) {
    const uint64_t row_count = flash_->GetStatistics().rows;
    flash_->EraseAllRows();
    if (row_count > 0) {
      host_.Log(LogLevel::kInfo,
                "dropped " + std::to_string(row_count) + " rows from flash: " + verdict.message());
    }
  }
  return journal_->Start();
}

void RowTier::Stop() {
  sweeper_.Stop();
  if (journal_ != nullptr) journal_->Stop();
}

void RowTier::TakePartIn(RefillHost& refill,
                         std::function<std::vector<uint32_t>()> list_table_ids) {
  if (flash_ == nullptr) return;
  refill.row_blinding = rows_.secret().ExportBlinding();
  refill.refill_rows = [this, list = std::move(list_table_ids)](const HotRows& hot,
                                                                RefillRun& run) {
    RefillRows(host_, list(), rows_, hot, run);
  };
}

std::optional<RowCache::Read> RowTier::BeginRead(const RowTable& table, const RowCache::Past* past,
                                                 std::string_view key) const {
  if (past != nullptr) return rows_.BeginAt(*past, {table.id, key}, table.policy);
  return rows_.Begin({table.id, key}, table.policy);
}

Result<std::string> RowTier::Get(const RowTable& table, const RowCache::Past* past,
                                 std::string_view key, const ReadOne& read_database) {
  std::optional<RowCache::Read> begun = BeginRead(table, past, key);
  if (!begun) return read_database();
  RowCache::Read& read = *begun;
  rows_.Lookup(read);
  if (past != nullptr && read.found && !rows_.StillCurrent(read)) return read_database();
  if (!read.in_dram) balancer_.NoteGet();
  SampleIfFromFlash(sampler_, read);
  if (read.found) return std::move(read.value);
  const OriginProbe probe;
  RowFetch fetch(sampler_);
  const ScopedValue sought(ThisThreadReads().caller.row_hash,
                           rows_.UsesFlash(read) ? std::optional(read.row.hash) : std::nullopt);
  Result<std::string> value = read_database();
  if (!value.ok()) return value;
  rows_.Fill(read, *value, probe.origin());
  fetch.Found(read.row, *value);
  return value;
}

// All results must show one moment. A cached row shows every moment from its Begin() to a later
// StillCurrent(), so that moment is just before the checks, or the snapshot's.
void RowTier::MultiGet(const RowTable& table, const RowCache::Past* past,
                       std::span<const std::string_view> keys, std::span<const size_t> wanted,
                       std::span<Result<std::string>> results, const ReadMany& read_database) {
  std::vector<RowCache::Read> reads;
  std::vector<size_t> index_of_read;
  std::vector<size_t> uncached;
  reads.reserve(wanted.size());
  index_of_read.reserve(wanted.size());
  for (const size_t index : wanted) {
    std::optional<RowCache::Read> read = BeginRead(table, past, keys[index]);
    (read ? index_of_read : uncached).push_back(index);
    if (read) reads.push_back(*std::move(read));
  }
  rows_.Lookup(reads);

  const auto usable = [this](const RowCache::Read& read) {
    return read.found && rows_.StillCurrent(read);
  };
  const bool has_all = std::ranges::all_of(reads, usable);
  std::optional<rocksdb::ManagedSnapshot> snapshot;
  if (!has_all && past == nullptr) snapshot.emplace(table.db);
  for (size_t i = 0; i < reads.size(); ++i) {
    if (!reads[i].in_dram) balancer_.NoteGet();
    if (!has_all) reads[i].found = usable(reads[i]);
    SampleIfFromFlash(sampler_, reads[i]);
    if (reads[i].found) {
      results[index_of_read[i]] = std::move(reads[i].value);
    } else {
      uncached.push_back(index_of_read[i]);
    }
  }
  if (uncached.empty()) return;

  const OriginProbe probe;
  RowFetch fetch(sampler_);
  read_database(snapshot ? snapshot->snapshot() : nullptr, uncached);
  for (size_t i = 0; i < reads.size(); ++i) {
    const Result<std::string>& result = results[index_of_read[i]];
    if (reads[i].found || !result.ok()) continue;
    rows_.Fill(reads[i], *result, probe.origin());
    fetch.Found(reads[i].row, *result);
  }
}

Status RowTier::Flush(const std::function<Status()>& flush) {
  if (journal_ == nullptr) return flush();
  const uint64_t unlogged_writes = journal_->UnloggedWritesEnded();
  Status status = flush();
  if (status.ok()) journal_->NoteFlushed(unlogged_writes);
  return status;
}

void RowTier::Forget(uint32_t table_id) {
  rows_.Forget(table_id, flash_ != nullptr ? host_.RowSecret() : Secret());
  RequestCheckpoint();
}

void RowTier::RequestCheckpoint() {
  if (journal_ != nullptr) journal_->RequestCheckpoint();
}

}  // namespace warmstone
