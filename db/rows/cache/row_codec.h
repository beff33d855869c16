#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/row_key.h"
#include "cache/common/secret.h"
#include "cache/format/compression.h"
#include "db/rows/cache/row_samples.h"
#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

// Turns a row into what flash is offered, and back. It compresses each row with a dictionary that
// it has trained on the row's table. Safe from many threads.
//
// A row names its dictionary by a number, which no descendant of the saved file gives out again.
// So rows may outlast this object only if the next one DescendsFrom() its version().
class RowCodec {
 public:
  static constexpr size_t kMaxDictionariesOfTable = 4;
  static constexpr uint32_t kTurnoverPerDictionary = 32;
  static constexpr size_t kUsualMemoryBytes = size_t{36} << 20;

  // Replaces the saved file durably, and returns whether it has.
  using SaveFile = std::function<bool(std::string_view sealed)>;

  explicit RowCodec(const Secret& secret, size_t memory_bytes = kUsualMemoryBytes)
      : most_dictionary_bytes_(memory_bytes / 9 * 8), samples_(memory_bytes / 9), secret_(secret) {}

  // These two come before any other use. Without them it trains nothing. A file that is damaged or
  // foreign counts as none. `wake` is called on a reader's thread when Train() has work.
  void Load(std::string_view sealed, SaveFile save);
  void WakeTrainerBy(std::function<void()> wake) { wake_ = std::move(wake); }

  std::string Encode(uint32_t table_id, uint64_t epoch, std::string_view value) const;
  // Turns what Encode() made into the value, and returns the epoch. Nothing, with `bytes`
  // unspecified, if its dictionary is gone.
  std::optional<uint64_t> Decode(uint32_t table_id, std::string& bytes) const;
  // About the size that Encode() would give, going by the table's last samples.
  size_t ExpectedBytes(uint32_t table_id, size_t raw_bytes) const;

  // Shows it a value that was read from the database. It copies ever fewer of them.
  void Sample(const RowKey& row, std::string_view value);
  // Learns from one batch of samples, in about a millisecond and perhaps a save. False if none is
  // ready. A new dictionary voids the rows of a table's oldest, and so waits until
  // FlashCache::turnover() has risen by kTurnoverPerDictionary since the last.
  bool Train(uint32_t flash_turnover);
  // Forgets the other tables, which must be gone for good, and saves that.
  void KeepOnly(const std::vector<uint32_t>& table_ids);
  // Forgets all that it has learnt from one table, and saves the rest under another secret.
  void Forget(uint32_t table_id, const Secret& secret);

  // Covers every row that has been encoded so far. 0 while there has been no dictionary.
  uint64_t version() const { return version_; }
  bool DescendsFrom(uint64_t version) const;
  // The DRAM of dictionaries and samples.
  size_t memory_bytes() const { return dictionary_bytes_ + samples_.bytes(); }

 private:
  struct Table {
    std::string Encode(uint64_t epoch, std::string_view value) const;
    double MeasureRatio(const std::vector<std::string>& values) const;
    bool Adopt(std::string dictionary);

    // By number. The last one compresses.
    std::map<uint64_t, std::shared_ptr<const CompressionDictionary>> dictionaries{};
    uint64_t last_number = 0;
    uint32_t adopted_at_turnover = 0;
    bool compresses = true;
    double ratio = 1;
    uint32_t reads_per_sample = 1;  // A power of two.
  };
  using Tables = std::map<uint32_t, Table>;

  // Each thread slot has its own pointer, so that readers share no lock and no count.
  struct alignas(kCacheLineBytes) View {
    const Table& Of(uint32_t table_id) const REQUIRES(mutex);

    Mutex mutex;
    std::shared_ptr<const Tables> tables GUARDED_BY(mutex);
    uint64_t reads GUARDED_BY(mutex) = 0;
    const Table unknown{};
  };

  static size_t MemoryOf(const Tables& tables);
  bool TryNewDictionary(Tables& tables, uint32_t table_id, const std::vector<std::string>& lessons,
                        const std::vector<std::string>& tests) REQUIRES(change_mutex_);
  bool Save(const Tables& tables) REQUIRES(change_mutex_);
  void Publish(Tables tables) REQUIRES(change_mutex_);

  const size_t most_dictionary_bytes_;
  SaveFile save_;
  std::function<void()> wake_;
  RowSamples samples_;
  mutable ThreadSlots<View> views_;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<size_t> dictionary_bytes_ = 0;

  mutable Mutex change_mutex_;
  Secret secret_ GUARDED_BY(change_mutex_);
  std::shared_ptr<const Tables> tables_ GUARDED_BY(change_mutex_) = std::make_shared<Tables>();
  std::vector<uint64_t> versions_ GUARDED_BY(change_mutex_);
};

}  // namespace warmstone
