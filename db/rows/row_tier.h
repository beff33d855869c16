#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/advisor/sampler.h"
#include "db/refill/refill_host.h"
#include "db/rows/batch_changes.h"
#include "db/rows/cache/row_cache.h"
#include "db/rows/dram_balancer.h"
#include "db/rows/range_sweeper.h"
#include "db/rows/row_host.h"
#include "db/rows/row_journal.h"
#include "db/rows/row_recovery.h"

namespace warmstone {

// Puts cached rows in front of one writable RocksDB, all of whose writes it must see. It outlives
// the database. Safe from many threads, between Start() and Stop().
class RowTier {
 public:
  // False if values can change or vanish without a write, as through a compaction filter.
  static bool Suits(const rocksdb::Options& options);

  // Before the database is opened with `options`, to which it adds its hooks. `flash` may be null,
  // and otherwise was opened for an owner that caches rows. Rows take their DRAM from
  // `block_cache`. `sampler` is borrowed, and may be null.
  RowTier(std::shared_ptr<FlashCache> flash, std::shared_ptr<rocksdb::Cache> block_cache,
          size_t dictionary_bytes, RowHost& host, Sampler* sampler, rocksdb::Options& options);
  ~RowTier();

  // Once the database is open, and before anything is read or written.
  Status Start(rocksdb::DB& db);
  // After the last write, and before the database closes.
  void Stop();

  // Has the rows on flash recorded and refilled too. The refiller must stop before this does.
  void TakePartIn(RefillHost& refill, std::function<std::vector<uint32_t>()> list_table_ids);

  std::unique_ptr<RowCache::Past> NewPast(const std::function<void()>& take_snapshot) {
    return std::make_unique<RowCache::Past>(rows_, take_snapshot);
  }

  // None if the row may have changed since `past`, which may be null.
  std::optional<RowCache::Read> BeginRead(const RowTable& table, const RowCache::Past* past,
                                          std::string_view key) const;

  // These read the moment of `past`, or the present if that is null, and call `read_database` for
  // what is not cached.
  using ReadOne = std::function<Result<std::string>()>;
  Result<std::string> Get(const RowTable& table, const RowCache::Past* past, std::string_view key,
                          const ReadOne& read_database);
  // Sets results[i] for each i in `wanted`, and so does `read_database`. That gets a snapshot
  // unless there is a `past`.
  using ReadMany = std::function<void(const rocksdb::Snapshot*, std::span<const size_t> wanted)>;
  void MultiGet(const RowTable& table, const RowCache::Past* past,
                std::span<const std::string_view> keys, std::span<const size_t> wanted,
                std::span<Result<std::string>> results, const ReadMany& read_database);

  // Exists from before DB::Write() until after it.
  class Write final : private ChangeListener {
   public:
    Write(RowTier& tier, const rocksdb::WriteBatch& batch, bool unlogged)
        : changes_(tier.rows_),
          sweeper_(tier.sweeper_),
          unlogged_in_(unlogged ? tier.journal_.get() : nullptr) {
      if (unlogged_in_ != nullptr) unlogged_in_->BeginUnloggedWrite();
      ListChanges(batch);  // A store's batches hold nothing that it does not know.
    }
    ~Write() override {
      if (unlogged_in_ != nullptr) unlogged_in_->EndUnloggedWrite();
    }

   private:
    void OnKey(uint32_t table_id, std::string_view key) override { changes_.Change(table_id, key); }
    void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) override {
      sweeper_.ChangeRange(changes_, table_id, begin, end);
    }

    RowCache::Write changes_;
    RangeSweeper& sweeper_;
    RowJournal* const unlogged_in_;
  };

  // Exists from before the keys in [first, last] change past the log, until after that.
  class Load {
   public:
    Load(RowTier& tier, uint32_t table_id, std::string_view first, std::string_view last)
        : changes_(tier.rows_), tier_(tier) {
      changes_.ChangeRange(table_id, first, std::string(last) + '\0');
    }
    ~Load() { tier_.RequestCheckpoint(); }

   private:
    RowCache::Write changes_;
    RowTier& tier_;
  };

  // Runs `flush`, which writes out every table's write buffer.
  Status Flush(const std::function<Status()>& flush);
  // The last checkpoint is out of date: RocksDB has written a new OPTIONS file, or the devices
  // changed.
  void RequestCheckpoint();
  // Deletes the dictionaries of all other tables. No table may be created meanwhile.
  void KeepOnly(const std::vector<uint32_t>& table_ids) { rows_.codec().KeepOnly(table_ids); }
  // As RowCache::Forget(), with the secret that the host has now. No refill may be running.
  void Forget(uint32_t table_id);

  RangeSweeper& sweeper() { return sweeper_; }
  DramBalancer& balancer() { return balancer_; }
  uint64_t dram_hits() const { return rows_.dram_hits(); }
  uint64_t flash_misses() const { return rows_.flash_misses(); }
  uint64_t dram_bytes() { return rows_.dram().used_bytes(); }
  uint64_t dictionary_bytes() { return rows_.codec().memory_bytes(); }

 private:
  const std::shared_ptr<FlashCache> flash_;
  RowHost& host_;
  Sampler* const sampler_;
  RowCache rows_;
  DramBalancer balancer_;
  // These two are null without flash.
  std::unique_ptr<RowRecovery> recovery_;
  std::shared_ptr<RowJournal> journal_;  // The options share it, as a listener.
  RangeSweeper sweeper_{rows_, host_, [this] { RequestCheckpoint(); }};
};

}  // namespace warmstone
