// How a Store is opened and written: plain values.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "warmstone/flash_options.h"
#include "warmstone/operations.h"

namespace warmstone {

inline constexpr uint64_t kMaxKeyBytes = 64 * kKiB;
inline constexpr uint64_t kMaxValueBytes = kGiB;
inline constexpr uint64_t kMaxTables = 1024;
// The keys that one transaction reads, its keys and values written, and about 100 bytes for each.
inline constexpr uint64_t kMaxTransactionBytes = 64 * kMiB;

// When a row expires, by the system's clock. A sum past the year 2262 overflows.
using ExpiryTime = std::chrono::system_clock::time_point;
inline constexpr ExpiryTime kNeverExpires = ExpiryTime::max();

enum class Compression { kNone, kSnappy, kLz4, kZstd };

// The defaults suit data on a hard disk.
struct Options {
  bool create_if_missing = true;
  // Opens a follower, which reads beside the one writer and sees new writes after
  // Store::CatchUp(). It needs a flash path of its own, and caches blocks only.
  bool read_only = false;

  FlashOptions flash{};

  // Moves the write-ahead log to this directory, as Table::MoveTo() does a table; the store's own
  // moves it back. The store remembers it, and empty leaves the log where it is. A follower ignores
  // it.
  std::string wal_directory{};

  // The one DRAM budget for cached rows and blocks. See also `memory_bytes`.
  uint64_t dram_cache_bytes = 64 * kMiB;
  // How much of one table is gathered in memory before it becomes a table file. All tables together
  // take three times that, or 32 MiB.
  uint64_t write_buffer_bytes = 64 * kMiB;
  // The unit of reading from disk, before compression.
  uint64_t block_bytes = 16 * kKiB;
  Compression compression = Compression::kZstd;
  // 0 turns Bloom filters off.
  int bloom_bits_per_key = 10;
  // Read table files past the operating system's page cache.
  bool direct_reads = false;

  // Samples and times the workload, and has a writer save that with its statistics every few
  // seconds, for `warmstone stats`, `report` and `advise`. Without it only the counts are kept, and
  // what an earlier run saved stays as it is.
  bool record_workload = true;

  // Further RocksDB options in RocksDB's own syntax, which only a TableFormat overrides, such as
  // "max_background_jobs=4;block_based_table_factory={cache_index_and_filter_blocks=true}".
  std::string rocksdb_options{};

  // Warmstone's lines go to the LOG file in the store's directory; this gets them too, until the
  // store has closed. A follower's go only here.
  LogFunction log{};

  // All the DRAM of the store: caches, write buffers, indexes and filters, the flash index, and
  // buffers. The budgets that are left at their defaults are derived from it, and Open() fails with
  // kInvalidArgument if the others do not fit. 0 leaves each to its own setting.
  uint64_t memory_bytes = 0;
};

// What a write has survived by the time it returns.
enum class Durability {
  kBuffered,  // A crash of the process. A power loss may take the newest writes.
  kDurable,   // A power loss, and so has every buffered write before it.
  kUnlogged,  // Nothing, until Store::Flush() or Store::Close(). For loads that can be repeated.
};

struct WriteOptions {
  Durability durability = Durability::kBuffered;
};

// How one table's files are written, in place of what Options says for all. It is stored with the
// table. Files of any formats can be read together.
struct TableFormat {
  bool operator==(const TableFormat&) const = default;

  uint64_t block_bytes = 0;                  // 0 means Options::block_bytes.
  std::optional<Compression> compression{};  // None means Options::compression.
  // The Bloom filters also take this many first bytes of each key, so that a cursor whose bounds
  // lie within one such prefix skips the files that lack it. 0 means no prefix.
  uint64_t prefix_bytes = 0;
};

struct TableOptions {
  CachePolicy policy = CachePolicy::kDefault;
  // See Table::MoveTo(). Empty means the store's own.
  std::string directory{};
  TableFormat format{};

  // A table has at most one of these two, and keeps it for life.
  //
  // Its values are counters, which Table::Add() changes without reading them.
  bool counters = false;
  // Unless it is 0, a row expires this long after it was put, or at the time that Table::PutUntil()
  // gave it. It then reads as absent, and its space comes back by itself. With
  // std::chrono::seconds::max(), only the rows of PutUntil() expire.
  std::chrono::seconds expire_after{0};
};

struct RestoreOptions {
  // Puts placed tables and the log in the directories that they were in, apart from the original's
  // files. Without this, all goes into the new store's own directory.
  bool keep_placement = true;
  ProgressFunction progress{};
};

}  // namespace warmstone
