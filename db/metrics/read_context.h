// RocksDB passes nothing of ours from a call down to the files and caches that serve it, but it
// stays on the caller's thread. So what both ends must know is kept here, once for each thread.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "db/sst/table_format.h"
#include "util/clock.h"
#include "warmstone/options.h"

namespace warmstone {

class Readahead;
class RowFetch;
struct OfferAccount;

// What RocksDB says a read is for.
enum class ReadPurpose {
  kUnknown,  // Nothing: before 8.6, any read on behalf of a user.
  kGet,
  kIteration,
  kDatabaseOpen,
  kMaintenance,  // Compaction, flush or verification.
};

// For whom a thread reads. ReadPool hands it to the threads that help with the read.
struct ReadCaller {
  OfferAccount* row_account = nullptr;  // Counts the rows that are offered to flash.
  std::optional<uint64_t> row_hash;     // Of the one row that is sought, if flash could hold it.
  RowFetch* row_fetch = nullptr;        // The rows whose blocks are being read.
  // Table files are read from the disk, and flash is left alone. For verification and backup,
  // which older RocksDB does not announce.
  bool bypasses_flash = false;
};

// What becomes of the blocks that RocksDB's block cache evicts, in FlashMode::kVictim.
enum class Eviction : uint8_t { kOrdinary, kDiscard, kSpill };

// See rocks/workarounds/dropped_errors.h.
struct BlockFailures {
  bool counts_index = false;
  bool awaited = false;  // A block has missed the cache, and has not arrived.
  bool failed = false;
};

// Flash has just taken a row from the disk, and wants the others of its block that are read next.
struct RowNeighbours {
  uint32_t table_id = 0;
  uint32_t rows_left = 0;
  int heat = 0;
};

// Only its own thread touches one. It has no destructor, so it serves the destructors of the
// program's thread-local objects too.
struct ReadContext {
  static constexpr size_t kSeatNotSought = SIZE_MAX;

  // The purpose, which goes down. Set these with a ScopedValue.
  ReadCaller caller;
  Readahead* readahead = nullptr;  // That of the cursor that is moving.
  Eviction eviction = Eviction::kOrdinary;
  bool may_hold_index = false;  // Of the table file that was opened last. See IndexMemory.

  // The outcome, which comes up. The counts only grow: the difference across a Get is its cost.
  uint64_t disk_reads = 0;  // Of table and blob files.
  uint64_t flash_block_hits = 0;
  uint64_t flash_row_hits = 0;
  // Reads of data blocks that flash now has, and of those that it still lacks.
  uint64_t blocks_on_flash = 0;
  uint64_t blocks_off_flash = 0;
  uint32_t rows_of_last_block = 0;          // Of the last that was offered to flash.
  std::array<RowNeighbours, 8> neighbours;  // By table, for a join reads several in turn.
  // Of reads ahead, for which no cursor had to wait.
  Duration overlapped_disk{};
  Duration overlapped_flash{};
  // The data block read last, from flash or the disk. KeyOrder learns from it which was asked for.
  BlockAddress last_block;
  BlockFailures block_failures;
  uint64_t last_blob_file = 0;              // The number of the last that was read from the disk.
  size_t longest_merge = 0;                 // The most additions that one counter was summed from.
  ExpiryTime first_expiry = kNeverExpires;  // Of the rows that Gets have returned.

  // What spares threads from sharing a counter.
  size_t seat = kSeatNotSought;  // See probes.h.
  uint32_t gets_until_timing = 0;
  uint32_t writes_until_timing = 0;
  uint64_t disk_timing_draws = 0;
  uint32_t work_since_rebalance = 0;  // See DramBalancer.
};
static_assert(std::is_trivially_destructible_v<ReadContext>);

// In a shared library each look-up is a call, so a quick path makes one and keeps the result.
inline ReadContext& ThisThreadReads() {
  static constinit thread_local ReadContext context;
  ReadContext* address = &context;
  asm("" : "+r"(address));  // Or the compiler may look it up again for each use.
  return *address;
}

// Gives `field` another value for as long as it exists.
template <typename T>
class ScopedValue {
 public:
  ScopedValue(T& field, std::type_identity_t<T> value)
      : field_(field), outer_(std::exchange(field, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { field_ = outer_; }

 private:
  T& field_;
  const T outer_;
};

}  // namespace warmstone
