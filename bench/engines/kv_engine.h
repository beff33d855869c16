// What the key-value steps ask of a database, so that a Store and its peers get the same requests.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "bench/run/workload.h"
#include "warmstone/store.h"

namespace warmstone {

inline constexpr std::string_view kDefaultKvTable = "default";

enum class WalkDirection { kForward, kBackward };

// One client's way to one table. Reads add what they find to the tally, and an absent key is no
// error. One thread at a time; it has to go before its engine closes.
class KvConnection {
 public:
  virtual ~KvConnection() = default;

  // Fills in `value` unless it is null. Its bytes last until the next call.
  virtual Status Get(std::string_view key, Tally& tally, std::string_view* value = nullptr) = 0;
  virtual Status MultiGet(std::span<const std::string_view> keys, Tally& tally) = 0;
  // Reads from `key` on, and returns how many rows there were.
  virtual Result<uint64_t> Seek(std::string_view key, uint64_t most_rows, Tally& tally) = 0;
  // Reads the next row of a walk from the table's start, or its end. False when there is none.
  virtual Result<bool> Walk(WalkDirection direction, Tally& tally) = 0;
  virtual void RestartWalk() = 0;

  virtual Status Put(std::string_view key, std::string_view value) = 0;
  virtual Status Delete(std::string_view key) = 0;
  virtual void AddToBatch(std::string_view key, std::string_view value) = 0;
  // Leaves the batch empty.
  virtual Status WriteBatch() = 0;
};

// An open database. One thread at a time, except that its connections work side by side and that
// any thread may abandon a compaction.
class KvEngine {
 public:
  virtual ~KvEngine() = default;

  // Creates the table if it is missing.
  virtual Status ProvideTable(std::string_view name) = 0;
  // To the default table, or to one that has been provided.
  virtual std::unique_ptr<KvConnection> Connect(std::string_view table,
                                                const WriteOptions& options) = 0;

  virtual Status Flush() = 0;
  virtual Status Compact() = 0;
  // Makes the running Compact(), and every later one, fail.
  virtual void AbandonCompactions() = 0;
  virtual Status Close() = 0;
  // A peer has only the counts of its disk and its flash. After Close(), the final ones.
  virtual Statistics GetStatistics() const = 0;
};

// `store` outlives it.
std::unique_ptr<KvEngine> NewStoreEngine(Store& store);

}  // namespace warmstone
