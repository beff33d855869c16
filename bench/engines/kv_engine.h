// What the key-value steps ask of a database, so that a Store and its peers get the same requests.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "bench/run/workload.h"
#include "util/errors.h"
#include "warmstone/store.h"

namespace warmstone {

class TimingModel;
struct Configuration;
struct StoreEnvironment;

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
  // Reads the next row of a walk from the table's start, or its end. False when there is none,
  // after which the walk has to be restarted.
  virtual Result<bool> Walk(WalkDirection direction, Tally& tally) = 0;
  virtual void RestartWalk() = 0;

  virtual Status Put(std::string_view key, std::string_view value) = 0;
  virtual Status Delete(std::string_view key) = 0;
  virtual void AddToBatch(std::string_view key, std::string_view value) = 0;
  // Leaves the batch empty.
  virtual Status WriteBatch() = 0;
  // Reads each key and gives it `value`, in one transaction that is run until it commits. The keys
  // are sorted, so that a peer's locks cannot deadlock. The tally gets the lookups of every run.
  virtual Status Transact(std::span<const std::string> keys, std::string_view value,
                          Tally& tally) = 0;
};

// Seeks and walks with a Cursor, or anything that has the same methods.
template <typename AnyCursor>
class CursorConnection : public KvConnection {
 public:
  Result<uint64_t> Seek(std::string_view key, uint64_t most_rows, Tally& tally) override {
    AnyCursor cursor = NewCursor();
    cursor.Seek(key);
    ++tally.lookups;
    if (cursor.valid() && cursor.key() == key) ++tally.found;
    uint64_t rows = 0;
    for (; rows < most_rows && cursor.valid(); ++rows, cursor.Next()) {
      tally.bytes += cursor.key().size() + cursor.value().size();
    }
    WARMSTONE_RETURN_IF_ERROR(cursor.status());
    return rows;
  }

  Result<bool> Walk(WalkDirection direction, Tally& tally) override {
    const bool forward = direction == WalkDirection::kForward;
    if (walk_) {
      forward ? walk_->Next() : walk_->Prev();
    } else {
      walk_.emplace(NewCursor());
      forward ? walk_->SeekToFirst() : walk_->SeekToLast();
    }
    if (!walk_->valid()) return walk_->status().ok() ? Result<bool>(false) : walk_->status();
    tally.bytes += walk_->key().size() + walk_->value().size();
    return true;
  }
  void RestartWalk() override { walk_.reset(); }

 private:
  virtual AnyCursor NewCursor() = 0;

  std::optional<AnyCursor> walk_;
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
  // As Compact(), but it gives up when the user interrupts.
  Status CompactUntilInterrupted();
  virtual Status Close() = 0;
  // A peer has only the counts of its disk and its flash. After Close(), the final ones.
  virtual Statistics GetStatistics() const = 0;
};

// `store` outlives it.
std::unique_ptr<KvEngine> NewStoreEngine(Store& store);

// Stock RocksDB as a side of a comparison. Of Warmstone, only the counting and the emulation of
// devices lie beneath it. It opens the database with the RocksDB options that OpenStore() would
// derive from the same first three arguments, and with the caches of the configuration's peer. A
// null `flash_model` leaves the flash device real.
Result<std::unique_ptr<KvEngine>> OpenStockEngine(const std::string& directory,
                                                  const Options& options,
                                                  const StoreEnvironment& environment,
                                                  const Configuration& configuration,
                                                  const std::shared_ptr<TimingModel>& flash_model);

}  // namespace warmstone
