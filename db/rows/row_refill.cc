#include "db/rows/row_refill.h"

#include <rocksdb/comparator.h>
#include <rocksdb/metadata.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cache/format/sealed_value.h"
#include "db/rocks/workarounds/dropped_errors.h"

namespace warmstone {
namespace {

using Bound = std::optional<std::string>;  // None for the table's own beginning or end.

constexpr uint64_t kMostRangesOfTable = 4096;
// An iterator keeps files and write buffers alive, and a table from being dropped.
constexpr Duration kLongestIteratorLife = std::chrono::seconds(1);
constexpr uint64_t kMostFoundBytes = 4 * kMiB;
constexpr uint64_t kMostSkippedVersions = 100'000;

// How far one iterator goes.
struct Stride {
  uint64_t most_keys;
  uint64_t most_bytes;
  size_t readahead_bytes;
};
constexpr Stride kSampleStride{2048, 512 * kKiB, 128 * kKiB};
constexpr Stride kScanStride{UINT64_MAX, UINT64_MAX, kMiB};

// What one iterator has seen.
struct ScannedRows {
  RowCache::Scan scan;
  uint64_t keys = 0;
  uint64_t bytes = 0;
  std::vector<std::pair<std::string, std::string>> found;
  Bound next;  // None at the end of the range, and after an error.
};

struct RefillRange {
  uint32_t table_id = 0;
  Bound begin;
  Bound end;
  Bound after_sample = std::nullopt;
  double missing_rows_per_byte = 0;  // 0 if the sample promises nothing.
};

// Cuts the table where its files begin, so that a range has about one file's worth or more.
void AddKeyRanges(const RowTable& table, std::vector<RefillRange>& ranges) {
  rocksdb::ColumnFamilyMetaData family;
  table.db->GetColumnFamilyMetaData(table.family, &family);
  std::vector<const rocksdb::SstFileMetaData*> files;
  for (const rocksdb::LevelMetaData& level : family.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) files.push_back(&file);
  }
  const rocksdb::Comparator& order = *table.family->GetComparator();
  std::sort(files.begin(), files.end(), [&](const auto* left, const auto* right) {
    return order.Compare(left->smallestkey, right->smallestkey) < 0;
  });
  const uint64_t least_bytes =
      family.size / std::clamp<uint64_t>(files.size(), 1, kMostRangesOfTable) / 2 + 1;
  ranges.push_back({table.id, std::nullopt, std::nullopt});
  uint64_t bytes = 0;
  for (const rocksdb::SstFileMetaData* file : files) {
    if (bytes >= least_bytes) {
      ranges.back().end = file->smallestkey;
      ranges.push_back({table.id, file->smallestkey, std::nullopt});
      bytes = 0;
    }
    bytes += file->size;
  }
}

class RowRefill {
 public:
  RowRefill(RowHost& host, RowCache& rows, const HotRows& hot, RefillRun& run)
      : host_(host), rows_(rows), hot_(hot), run_(run) {}
  RowRefill(const RowRefill&) = delete;
  RowRefill& operator=(const RowRefill&) = delete;
  ~RowRefill() { rows_.EndScans(); }

  void Run(std::span<const uint32_t> table_ids) {
    std::vector<RefillRange> ranges;
    for (const uint32_t table_id : table_ids) {
      WithCachedTable(table_id, [&](const RowTable& table) { AddKeyRanges(table, ranges); });
    }
    for (RefillRange& range : ranges) Sample(range);
    std::ranges::stable_sort(ranges, std::greater(), &RefillRange::missing_rows_per_byte);
    for (const RefillRange& range : ranges) {
      // A sample can miss a hot spot. But an attempt that goes on from another has to pass over
      // what that one has done, or short processes would never come to an end.
      const bool has_most_rows = rows_met_ >= hot_.size() / 16 * 15;
      if (range.missing_rows_per_byte == 0 && (run_.resumes() || has_most_rows)) return;
      // The sample comes last, so the next attempt finds its rows only if the range was finished.
      if (range.after_sample) Restore(range.table_id, range.after_sample, range.end);
      Restore(range.table_id, range.begin, range.after_sample ? range.after_sample : range.end);
    }
  }

 private:
  void WithCachedTable(uint32_t table_id, const std::function<void(const RowTable&)>& action) {
    if (!run_.going()) return;
    static_cast<void>(host_.HoldTable(table_id, [&](const RowTable* table) {
      if (table != nullptr && table->policy == CachePolicy::kDefault) action(*table);
    }));
  }

  void Sample(RefillRange& range) {
    ScannedRows sample = Read(range.table_id, range.begin, range.end, kSampleStride);
    const auto missing =
        static_cast<double>(std::ranges::count_if(sample.found, [&](const auto& row) {
          return !rows_.IsOnFlash({range.table_id, row.first});
        }));
    range.after_sample = std::move(sample.next);
    const double by_chance = static_cast<double>(sample.keys) * hot_.false_rate();
    // In a finished range, a few have been written or evicted since.
    if (missing > 2 * by_chance && missing * 8 > static_cast<double>(sample.found.size()))
      range.missing_rows_per_byte = (missing - by_chance) / static_cast<double>(sample.bytes + 1);
  }

  void Restore(uint32_t table_id, Bound from, const Bound& end) {
    do {
      ScannedRows scanned = Read(table_id, from, end, kScanStride);
      rows_met_ += scanned.found.size();
      for (const auto& [key, value] : scanned.found) Offer(scanned.scan, {table_id, key}, value);
      from = std::move(scanned.next);
    } while (from);
  }

  void Offer(const RowCache::Scan& scan, const RowKey& row, std::string_view value) {
    using enum RefillRun::Outcome;
    if (!run_.going() || rows_.IsOnFlash(row)) return;
    const size_t sealed_bytes =
        kSealedValueOverheadBytes + rows_.codec().ExpectedBytes(row.table_id, value.size());
    run_.Offer(StoredBytes(EntryKind::kRow, sealed_bytes), [&] {
      const std::optional<bool> taken = rows_.RefillFlash(scan, row, value);
      if (!taken) return kUnwanted;
      return *taken ? kTaken : kNoRoomYet;
    });
  }

  ScannedRows Read(uint32_t table_id, const Bound& from, const Bound& end, const Stride& stride) {
    ScannedRows scanned;
    run_.ReadDisk([&] {
      WithCachedTable(table_id, [&](const RowTable& table) {
        scanned = Iterate(table, from, end, stride);
        // A restored store has no dictionaries yet, and without them its rows would not fit.
        for (const auto& [key, value] : scanned.found) rows_.codec().Sample({table_id, key}, value);
        while (rows_.TrainCodec()) {
        }
      });
    });
    return scanned;
  }

  ScannedRows Iterate(const RowTable& table, const Bound& from, const Bound& end,
                      const Stride& stride) const {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    options.total_order_seek = true;
    options.readahead_size = stride.readahead_bytes;
    options.max_skippable_internal_keys = kMostSkippedVersions;
    const rocksdb::Slice upper_bound = end ? *end : rocksdb::Slice();
    if (end) options.iterate_upper_bound = &upper_bound;

    ScannedRows scanned;
    scanned.scan = rows_.BeginScan();
    const std::unique_ptr<rocksdb::Iterator> cursor(
        NewCheckedIterator(*table.db, options, table.family, *table.indexes));
    const TimePoint deadline = SystemClock().Now() + kLongestIteratorLife;
    uint64_t found_bytes = 0;
    std::string flash_key = FlatKey(table.id, "");
    const size_t prefix_bytes = flash_key.size();
    for (from ? cursor->Seek(*from) : cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) {
      const std::string_view key = cursor->key().ToStringView();
      const std::string_view value = cursor->value().ToStringView();
      const bool is_late = scanned.keys % 64 == 63 && SystemClock().Now() > deadline;
      if (is_late || !run_.going() || scanned.keys >= stride.most_keys ||
          scanned.bytes >= stride.most_bytes || found_bytes >= kMostFoundBytes) {
        scanned.next = key;
        return scanned;
      }
      ++scanned.keys;
      scanned.bytes += key.size() + value.size();
      if (!hot_.MayContain(flash_key.replace(prefix_bytes, flash_key.npos, key))) continue;
      scanned.found.emplace_back(key, value);
      found_bytes += key.size() + value.size() + sizeof scanned.found[0];
    }
    if (cursor->status().IsIncomplete()) {
      // It has passed many deleted keys, and tells how far it came.
      std::string key;
      if (cursor->GetProperty("rocksdb.iterator.internal-key", &key).ok() && key != from)
        scanned.next = std::move(key);
    } else if (!cursor->status().ok()) {
      scanned.found.clear();
    }
    return scanned;
  }

  RowHost& host_;
  RowCache& rows_;
  const HotRows& hot_;
  RefillRun& run_;
  uint64_t rows_met_ = 0;  // Of those in the record.
};

}  // namespace

void RefillRows(RowHost& host, std::span<const uint32_t> table_ids, RowCache& rows,
                const HotRows& hot, RefillRun& run) {
  RowRefill(host, rows, hot, run).Run(table_ids);
}

}  // namespace warmstone
