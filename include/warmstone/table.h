// Reading and writing one table of a Store. Keys and values are arbitrary bytes, and keys sort
// bytewise. Arguments are copied as needed, so they only have to outlive the call.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/export.h"
#include "warmstone/operations.h"
#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone {

namespace internal {
struct Access;
class BulkLoadState;
class CursorState;
class SnapshotState;
class TableState;
}  // namespace internal

// A counter's value is 8 bytes, lowest first. These are for cursors, and for setting one by Put().
WARMSTONE_EXPORT std::string EncodeCounter(int64_t count);
// Fails with kCorruption for a value of another length.
WARMSTONE_EXPORT Result<int64_t> DecodeCounter(std::string_view value);

// The whole store as it was at one moment. Copies share the moment, which is released with the
// last of them. Safe from many threads. A default-constructed one means "now". Reading another
// store with it fails with kInvalidArgument.
class Snapshot {
 public:
  Snapshot() = default;
  // Declared so that a move copies, and never turns a moment into "now".
  Snapshot(const Snapshot&) = default;
  Snapshot& operator=(const Snapshot&) = default;

 private:
  friend struct internal::Access;
  std::shared_ptr<internal::SnapshotState> state_;
};

struct ReadOptions {
  Snapshot snapshot{};
};

struct CursorOptions {
  std::optional<std::string> lower_bound{};  // Inclusive.
  std::optional<std::string> upper_bound{};  // Exclusive.
  Snapshot snapshot{};
  // For long forward scans: reads table files in pieces of this size, at most 64 MiB. A hard disk
  // wants several MiB. 0 starts with one block. On a slow disk the next piece is read in the
  // background, and pieces grow to 2 MiB. The cursor needs the memory of about three pieces for
  // each file that it is in.
  uint64_t readahead_bytes = 0;
  // False keeps the blocks that it reads from pushing others out of DRAM.
  bool fill_dram_cache = true;
};

// Walks a table in either direction, within its bounds, as the table was when the cursor was made.
// It starts on no row: seek first. One thread at a time.
//
//   for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) Use(cursor.key(), cursor.value());
//   if (!cursor.status().ok()) ...
class WARMSTONE_EXPORT Cursor {
 public:
  Cursor(Cursor&& other) noexcept;
  Cursor& operator=(Cursor&& other) noexcept;
  ~Cursor();

  void SeekToFirst();
  void SeekToLast();
  void Seek(std::string_view key);         // To the first key at or after `key`.
  void SeekForPrev(std::string_view key);  // To the last key at or before `key`.
  // These do nothing unless valid().
  void Next();
  void Prev();

  // False past either end and after an error; status() tells which.
  bool valid() const;
  Status status() const;
  // Empty unless valid(). The bytes last until the cursor moves or is destroyed.
  std::string_view key() const;
  std::string_view value() const;
  // kNeverExpires unless it is on a row that expires.
  ExpiryTime expires_at() const;

 private:
  friend struct internal::Access;
  explicit Cursor(std::unique_ptr<internal::CursorState> state);
  std::unique_ptr<internal::CursorState> state_;
};

// Writes many rows straight into table files, past the log and the write buffer, with little
// memory. Nobody sees them until Commit(). A load that is destroyed before that, or cut short by a
// crash, Store::Close() or the dropping of its table, leaves nothing. One thread at a time; any
// number of loads may run beside each other, and beside reads and writes.
//
//   BulkLoad load = table.NewBulkLoad();
//   for (const auto& [key, value] : sorted_rows) if (!load.Add(key, value).ok()) break;
//   Status status = load.Commit();
class WARMSTONE_EXPORT BulkLoad {
 public:
  BulkLoad(BulkLoad&& other) noexcept;
  BulkLoad& operator=(BulkLoad&& other) noexcept;
  ~BulkLoad();

  // Each key must be greater than the one before, or this fails with kInvalidArgument. Any failure
  // ends the load, and every later call returns it.
  Status Add(std::string_view key, std::string_view value);
  // Puts all the rows at once, durably, over any with the same keys; the table's other rows stay.
  // After a disk error or a crash the table has all of them or none. Later calls fail.
  Status Commit();

 private:
  friend struct internal::Access;
  explicit BulkLoad(std::unique_ptr<internal::BulkLoadState> state);
  std::unique_ptr<internal::BulkLoadState> state_;
};

// A handle to a named table: cheap to copy and safe from many threads. It may outlive its table
// and its store; calls then fail with kInvalidArgument and kClosed. Any call can fail with kIoError
// or kCorruption from the data disk, and a write with kNoSpace. Flash never makes one fail.
class WARMSTONE_EXPORT Table {
 public:
  // Refers to no table: calls fail with kInvalidArgument.
  Table() = default;

  // The bytes last as long as this handle refers to the table.
  std::string_view name() const;

  // kNotFound means that the key is absent, and nothing else.
  Result<std::string> Get(std::string_view key, const ReadOptions& options = {}) const;
  // One result for each key, in order, all from the same moment.
  std::vector<Result<std::string>> MultiGet(std::span<const std::string_view> keys,
                                            const ReadOptions& options = {}) const;
  // A failure shows in the cursor's status().
  Cursor NewCursor(const CursorOptions& options = {}) const;

  Status Put(std::string_view key, std::string_view value, const WriteOptions& options = {}) const;
  // Puts a row with a time of its own. Fails with kInvalidArgument unless the table has
  // TableOptions::expire_after.
  Status PutUntil(std::string_view key, std::string_view value, ExpiryTime expires_at,
                  const WriteOptions& options = {}) const;
  // These two fail with kInvalidArgument unless the table has TableOptions::counters. An absent
  // counter is 0, and a sum wraps around. Adding reads nothing, and no other thread's is lost.
  Status Add(std::string_view key, int64_t amount, const WriteOptions& options = {}) const;
  Result<int64_t> GetCounter(std::string_view key, const ReadOptions& options = {}) const;
  // Deleting an absent key succeeds.
  Status Delete(std::string_view key, const WriteOptions& options = {}) const;
  // Deletes the keys in [begin, end). Fails with kInvalidArgument if `end` is before `begin`. Their
  // space comes back in the background.
  Status DeleteRange(std::string_view begin, std::string_view end,
                     const WriteOptions& options = {}) const;
  // A failure shows in the load's Add() and Commit().
  BulkLoad NewBulkLoad() const;

  // These two fail with kInvalidArgument if the upper bound lies below the lower.
  //
  // What the range takes in files, to within a block of each, and roughly in the write buffer. It
  // reads no rows. Deleted and overwritten ones count until a compaction has dropped them. Large
  // values count by the range's share of the table files, which is rough for few rows.
  Result<uint64_t> EstimateBytes(const KeyRange& range = {}) const;
  // Flushes the store, and rewrites the files that hold the range into one sorted run, without the
  // rows that nobody can see any more. Reads and writes go on.
  Status Compact(const KeyRange& range = {}) const;
  // Deletes the range so that no copy of its keys or values can be read from the store's files or
  // its flash, even if they were deleted before. Backups keep theirs. Writes to the range wait for
  // part of it, and others go on. Flash loses the cached rows of all tables, and keeps its blocks.
  // Fails with kBusy, saying which, if a snapshot, a cursor, a transaction, a follower, a backup or
  // the files that a repair has kept are in the way. After any failure the range may be deleted,
  // but is not erased until a later call succeeds.
  Result<EraseResult> Erase(const KeyRange& range) const;

  // As in TableOptions.
  bool has_counters() const;
  std::chrono::seconds expire_after() const;

  CachePolicy policy() const;
  // Takes effect at once, and is stored with the table.
  Status SetPolicy(CachePolicy policy) const;

  TableFormat format() const;
  // Stores it with the table, for the files that are written after the next Store::Open().
  // Compact() then rewrites the others. Fails with kInvalidArgument for a value that is out of
  // range, and with kNotSupported for a compression that RocksDB was built without.
  Status SetFormat(const TableFormat& format) const;

  // Copies the table, or a range of it, to flash ahead of use, while reads and writes go on. It
  // waits for the write budget, and stops at four fifths of the flash. Close() ends it, with
  // kClosed. Fails with kNotSupported if flash would never serve the table: without flash, in
  // FlashMode::kVictim, under CachePolicy::kNone, or if the table is placed on the flash device.
  Result<WarmResult> Warm(const WarmOptions& options = {}) const;

  // Where the table is placed, as an absolute path; empty if it is in the store's own directory.
  std::string directory() const;
  // Moves the table's files, while reads and writes go on, and returns when they are all there. ""
  // moves them back. The last component of `directory` is created if missing, and other tables and
  // stores may share it. These files are the only copy: never use a device that gets wiped.
  // A failure or a crash loses nothing, and leaves the table in the old directory or the new.
  Status MoveTo(const std::string& directory) const;

 private:
  friend struct internal::Access;
  std::shared_ptr<internal::TableState> state_;
};

}  // namespace warmstone
