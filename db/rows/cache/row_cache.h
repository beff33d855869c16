#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cache/flash_cache.h"
#include "db/rows/cache/deleted_ranges.h"
#include "db/rows/cache/dram_rows.h"
#include "db/rows/cache/row_codec.h"
#include "db/rows/cache/write_eras.h"
#include "db/rows/cache/write_stripes.h"
#include "db/rows/cache/write_watch.h"
#include "util/counter.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// The current values of rows, in DRAM and on flash, and the protocol that keeps them current while
// the store is open; docs/internals/rows.md has the argument. It knows nothing of RocksDB. Safe
// from many threads.
class RowCache {
 public:
  // One read of one row, from before the lookup until the database's answer has been cached.
  struct Read {
    RowKey row;
    CachePolicy policy;
    WriteStripes::Ticket ticket;
    uint64_t settled_epoch;  // These two are of when it began.
    uint64_t newest_epoch;

    bool is_of_past = false;

    bool found = false;
    bool in_dram = false;
    uint64_t row_epoch = 0;
    std::string value;
  };

  // Where the database found a value.
  enum class Origin {
    kDisk,
    // Flash serves the row already, as part of a block whose other rows may be read too.
    kBlockOnFlash,
    // The block may just have been read for the row before, which is then no use without this one.
    kBlockInDram,
    // It is cheap to read for now and may soon change again, so flash waits for more reads.
    kWriteBuffer,
  };

  // Keeps the rows that a write changes out of the cache, from before it starts until it has ended.
  class Write {
   public:
    explicit Write(RowCache& cache) : cache_(cache) {}
    Write(const Write&) = delete;
    Write& operator=(const Write&) = delete;
    ~Write();

    void Change(uint32_t table_id, std::string_view key);
    // Returns the range's epoch.
    uint64_t ChangeRange(uint32_t table_id, std::string_view begin, std::string_view end,
                         DeletedRanges::Listing listing = DeletedRanges::Listing::kLasting);

   private:
    RowCache& cache_;
    std::optional<uint64_t> first_hash_;  // Apart, so that a single Put allocates nothing.
    std::vector<uint64_t> later_hashes_;
    std::vector<uint64_t> range_epochs_;
  };

  // Lets the reads of one snapshot use the rows that have not changed since.
  class Past {
   public:
    Past(RowCache& cache, const std::function<void()>& take_snapshot);
    Past(const Past&) = delete;
    Past& operator=(const Past&) = delete;
    ~Past() { eras_.End(); }

   private:
    friend class RowCache;
    WriteEras& eras_;
    const uint64_t era_;
    const uint64_t settled_epoch_;
    uint64_t newest_epoch_ = 0;
  };

  // `flash` may be null. Rows go there under `secret`.
  RowCache(uint64_t max_dram_bytes, std::shared_ptr<FlashCache> flash, const Secret& secret,
           size_t dictionary_bytes = RowCodec::kUsualMemoryBytes)
      : flash_(std::move(flash)),
        secrets_{secret},
        codec_(secret, dictionary_bytes),
        dram_(max_dram_bytes),
        eras_(max_dram_bytes) {}
  RowCache(const RowCache&) = delete;
  RowCache& operator=(const RowCache&) = delete;
  ~RowCache();

  Read Begin(const RowKey& row, CachePolicy policy) const;
  // The same for a snapshot, as if the read had begun when that was taken. None if the row may have
  // changed since. What it finds counts only if it is StillCurrent().
  std::optional<Read> BeginAt(const Past& past, const RowKey& row, CachePolicy policy) const;
  bool UsesFlash(const Read& read) const;
  // These set `found` and `value`.
  void Lookup(Read& read);
  void Lookup(std::span<Read> reads);
  // Whether a row that was found has been current ever since Begin().
  bool StillCurrent(const Read& read) const;
  // Caches what the database answered after Begin(), unless a write may have overlapped.
  void Fill(const Read& read, std::string_view value, Origin origin);

  // The recent reads of a row that flash lacks, or 0. One that was cached when it was written has
  // at least kHeatOfProvenRow.
  int HeatOffFlash(uint32_t table_id, std::string_view key) const;
  // As Fill(), but for flash alone, and for a row that is known to be read again.
  void FillFlash(const Read& read, std::string_view value);

  // For a refill, whose values come from iterators. One thread at a time, which calls BeginScan()
  // before it makes each iterator, and is then done with the values of the one before.
  struct Scan {
    uint64_t settled_epoch = 0;
    uint64_t newest_epoch = 0;
  };
  Scan BeginScan();
  void EndScans() { watch_.Stop(); }
  // Exactly, and counted as no read.
  bool IsOnFlash(const RowKey& row) const;
  // Offers the row past admission, and returns whether flash had room just now. Nothing if it is
  // too large, or may have changed since the scan began.
  std::optional<bool> RefillFlash(const Scan& scan, const RowKey& row, std::string_view value);

  // See RowCodec::Train().
  bool TrainCodec() { return codec_.Train(RefreshTurnover()); }

  // Keeps nothing that came from the table's rows. Flash cannot find its outdated copies, so it
  // loses the rows of all tables, and takes later ones under `secret`. One thread at a time.
  void Forget(uint32_t table_id, const Secret& secret);

  const Secret& secret() const { return *secret_.load(); }
  RowCodec& codec() { return codec_; }
  DramRows& dram() { return dram_; }
  DeletedRanges& deleted_ranges() { return deleted_ranges_; }
  uint64_t dram_hits() const { return dram_hits_.Sum(); }
  uint64_t flash_misses() const { return flash_misses_.Sum(); }  // Of rows that exist.

 private:
  bool MayCache(const Read& read) const;
  bool MayHaveBeenSwept(const Read& read, uint64_t row_epoch) const;
  bool LookupInDram(Read& read);
  void RemindFlash(const Read& read);
  void AcceptFromFlash(Read& read);
  uint8_t OfferByOrigin(const Read& read, std::string_view value, Origin origin)
      REQUIRES(stripes_.MutexOf(read.row.hash));
  int OfferToFlash(const Read& read, std::string_view value, OfferOptions options)
      REQUIRES(stripes_.MutexOf(read.row.hash));
  void Erase(const RowKey& row);
  void EndWrite(uint64_t hash);
  uint32_t RefreshTurnover();

  const std::shared_ptr<FlashCache> flash_;
  std::list<Secret> secrets_;  // A read that is under way may use a former one.
  std::atomic<const Secret*> secret_ = &secrets_.back();
  RowCodec codec_;
  DramRows dram_;
  WriteEras eras_;
  WriteStripes stripes_;
  WriteWatch watch_;
  DeletedRanges deleted_ranges_;
  Counter dram_hits_;
  Counter flash_misses_;
  std::atomic<uint32_t> flash_turnover_ = 0;  // A copy, which a DRAM hit can afford to read.
};

}  // namespace warmstone
