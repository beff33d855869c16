#include "db/rocks/workarounds/dropped_errors.h"

#include <rocksdb/listener.h>
#include <rocksdb/statistics.h>

#include <atomic>
#include <map>
#include <string>
#include <utility>

#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"
#include "db/rocks/file_types.h"

namespace warmstone {
namespace {

using rocksdb::Slice;

void ForgetFailures(bool fills_cache) {
  ThisThreadReads().block_failures = {.counts_index = fills_cache};
}

bool AnyBlockFailed() {
  const BlockFailures& blocks = ThisThreadReads().block_failures;
  return blocks.failed || blocks.awaited;
}

void NoteTicker(uint32_t ticker) {
  const auto blocks = []() -> BlockFailures& { return ThisThreadReads().block_failures; };
  switch (ticker) {
    case rocksdb::BLOCK_CACHE_INDEX_MISS:
    case rocksdb::BLOCK_CACHE_DATA_MISS:
      blocks().failed = AnyBlockFailed();
      blocks().awaited = ticker == rocksdb::BLOCK_CACHE_DATA_MISS || blocks().counts_index;
      break;
    case rocksdb::READ_AMP_TOTAL_READ_BYTES:
    case rocksdb::BLOCK_CACHE_DATA_ADD:  // A block of range deletes has only this sequel.
    case rocksdb::BLOCK_CACHE_INDEX_ADD: blocks().awaited = false; break;
    case rocksdb::NO_FILE_ERRORS: blocks().failed = true; break;  // A table file did not open.
    default: break;
  }
}

class BlockCountingStatistics final : public rocksdb::Statistics {
 public:
  explicit BlockCountingStatistics(std::shared_ptr<Statistics> target)
      : target_(std::move(target)) {
    set_stats_level(target_->get_stats_level());
  }

  void recordTick(uint32_t ticker, uint64_t count) override {
    NoteTicker(ticker);
    target_->recordTick(ticker, count);
  }

  const char* Name() const override { return target_->Name(); }
  std::string ToString() const override { return target_->ToString(); }
  uint64_t getTickerCount(uint32_t ticker) const override {
    return target_->getTickerCount(ticker);
  }
  void setTickerCount(uint32_t ticker, uint64_t count) override {
    target_->setTickerCount(ticker, count);
  }
  uint64_t getAndResetTickerCount(uint32_t ticker) override {
    return target_->getAndResetTickerCount(ticker);
  }
  bool getTickerMap(std::map<std::string, uint64_t>* counts) const override {
    return target_->getTickerMap(counts);
  }
  bool HistEnabledForType(uint32_t type) const override {
    return target_->HistEnabledForType(type);
  }
  void recordInHistogram(uint32_t type, uint64_t value) override {
    target_->recordInHistogram(type, value);
  }
  void histogramData(uint32_t type, rocksdb::HistogramData* data) const override {
    target_->histogramData(type, data);
  }

 private:
  const std::shared_ptr<Statistics> target_;
};

class CheckedIterator final : public rocksdb::Iterator {
 public:
  CheckedIterator(rocksdb::DB& db, const rocksdb::ReadOptions& options,
                  rocksdb::ColumnFamilyHandle* family)
      : db_(db), options_(options), family_(family) {
    // It opens the files of level 0 at once.
    Move(Direction::kForward, false, [&] { rows_.reset(db.NewIterator(options, family)); });
  }

  void SeekToFirst() override {
    Move(Direction::kForward, false, [&] { rows_->SeekToFirst(); });
  }
  void SeekToLast() override {
    Move(Direction::kBackward, false, [&] { rows_->SeekToLast(); });
  }
  void Seek(const Slice& key) override {
    Move(Direction::kForward, From(key), [&] { rows_->Seek(key); });
  }
  void SeekForPrev(const Slice& key) override {
    Move(Direction::kBackward, From(key), [&] { rows_->SeekForPrev(key); });
  }
  void Next() override {
    Move(Direction::kForward, From(key()), [&] { rows_->Next(); });
  }
  void Prev() override {
    Move(Direction::kBackward, From(key()), [&] { rows_->Prev(); });
  }

  bool Valid() const override { return failure_.ok() && rows_->Valid(); }
  Slice key() const override { return rows_->key(); }
  Slice value() const override { return rows_->value(); }
  rocksdb::Status status() const override { return failure_.ok() ? rows_->status() : failure_; }
  rocksdb::Status GetProperty(std::string name, std::string* value) override {
    return failure_.ok() ? rows_->GetProperty(std::move(name), value) : failure_;
  }

 private:
  enum class Direction { kForward, kBackward };

  bool From(const Slice& key) {
    start_.assign(key.data(), key.size());
    return true;
  }

  template <typename Step>
  void Move(Direction direction, bool from_start, const Step& step) {
    if (!failure_.ok()) return;
    ForgetFailures(options_.fill_cache);
    step();
    if (!AnyBlockFailed()) return;
    failure_ = rows_->status().ok() ? FindCause(direction, from_start) : rows_->status();
  }

  // Goes the same way again. An iterator that ignores range deletes drops no error.
  rocksdb::Status FindCause(Direction direction, bool from_start) const {
    rocksdb::ReadOptions plain = options_;
    plain.ignore_range_deletions = true;
    plain.snapshot = nullptr;  // It may have been released.
    const std::unique_ptr<Iterator> again(db_.NewIterator(plain, family_));
    const bool forward = direction == Direction::kForward;
    if (from_start) {
      // A change of direction looks to both sides.
      forward ? again->SeekForPrev(start_) : again->Seek(start_);
      if (again->status().ok()) forward ? again->Seek(start_) : again->SeekForPrev(start_);
    } else {
      forward ? again->SeekToFirst() : again->SeekToLast();
    }
    const int sign = forward ? 1 : -1;
    while (again->Valid() && (!rows_->Valid() || again->key().compare(key()) * sign <= 0)) {
      forward ? again->Next() : again->Prev();
    }
    if (!again->status().ok()) return again->status();
    return rocksdb::Status::IOError(db_.GetName(),
                                    "a read of a table file failed, and then worked");
  }

  rocksdb::DB& db_;
  const rocksdb::ReadOptions options_;
  rocksdb::ColumnFamilyHandle* const family_;
  std::unique_ptr<Iterator> rows_;
  std::string start_;  // The key from which the last move began.
  rocksdb::Status failure_;
};

class CompactionChecker final : public rocksdb::EventListener {
 public:
  // These two run on the thread that reads the input.
  void OnSubcompactionBegin(const rocksdb::SubcompactionJobInfo& /*info*/) override {
    ForgetFailures(/*fills_cache=*/false);
  }
  void OnSubcompactionCompleted(const rocksdb::SubcompactionJobInfo& info) override {
    if (info.status.ok() && AnyBlockFailed()) dropped_an_error_ = true;
  }

  bool dropped_an_error() const { return dropped_an_error_; }

 private:
  std::atomic<bool> dropped_an_error_ = false;
};

}  // namespace

void CountFailedBlocks(rocksdb::DBOptions& options, rocksdb::BlockBasedTableOptions& table) {
  if (!kIteratorsDropErrors) return;
  options.statistics = std::make_shared<BlockCountingStatistics>(options.statistics);
  // One bit for a whole block, which costs next to nothing.
  if (table.read_amp_bytes_per_bit == 0) table.read_amp_bytes_per_bit = 1 << 30;
}

rocksdb::Iterator* NewCheckedIterator(rocksdb::DB& db, rocksdb::ReadOptions options,
                                      rocksdb::ColumnFamilyHandle* family,
                                      const IndexMemory& indexes) {
  if (!kIteratorsDropErrors) return db.NewIterator(options, family);
  if (!options.fill_cache && !indexes.may_page()) {
    auto iterator = std::make_unique<CheckedIterator>(db, options, family);
    if (!indexes.may_page()) return iterator.release();  // Its files are fixed by now.
  }
  options.fill_cache = true;
  return new CheckedIterator(db, options, family);
}

std::function<IOStatus()> WatchCompactions(rocksdb::DBOptions& options) {
  const auto checker = std::make_shared<CompactionChecker>();
  if (kCompactionsDropErrors) options.listeners.push_back(checker);
  return [checker] {
    if (!checker->dropped_an_error()) return IOStatus::OK();
    return IOStatus::Corruption("a compaction could not read a table file; a check names it");
  };
}

}  // namespace warmstone
