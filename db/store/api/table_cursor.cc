#include <rocksdb/db.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "db/blocks/readahead.h"
#include "db/metrics/read_context.h"
#include "db/rocks/status.h"
#include "db/rocks/workarounds/dropped_errors.h"
#include "db/store/api/calls.h"
#include "db/store/api/cursor.h"
#include "db/store/core/access.h"
#include "util/errors.h"

namespace warmstone {
namespace internal {
namespace {

// Bytes that are the cursor's own. Cheaper to refill than a string.
class RowBytes {
 public:
  std::string_view Copy(std::string_view bytes) {
    if (bytes.size() > capacity_) {
      const size_t capacity = std::max(bytes.size(), std::min<size_t>(2 * bytes.size(), kMiB));
      bytes_ = std::make_unique_for_overwrite<char[]>(capacity);
      capacity_ = capacity;
    }
    return {bytes_.get(), bytes.copy(bytes_.get(), bytes.size())};
  }

 private:
  std::unique_ptr<char[]> bytes_;
  size_t capacity_ = 0;
};

// It hands out only copies, because Close() on another thread frees what the iterator points at.
//
// An iterator pins the write buffers and files that it began with. So a writer's cursor has a
// snapshot, from which it can make the iterator again, and another thread may take that away.
class TableCursor final : public CursorState {
 public:
  TableCursor(TableState* table, const CursorOptions& options)
      : lower_bound_(options.lower_bound),
        upper_bound_(options.upper_bound),
        readahead_(options.readahead_bytes > 0) {
    const MutexLock lock(mutex_);
    status_ = WithTable(table, [&] { return Open(*table, options); });
  }

  void Release() override {
    readahead_.Stop();
    iterator_.reset();
    snapshot_.reset();
    family_.reset();
  }

  void Park() override {
    should_park_ = true;
    if (!mutex_.try_lock()) return;  // It is moving, and parks itself.
    const MutexLock lock(mutex_, std::adopt_lock);
    ParkIfAsked();
  }

  void SeekToFirst() override {
    Move(From::kAnywhere, kForward, [](rocksdb::Iterator& it) { it.SeekToFirst(); });
  }
  void SeekToLast() override {
    Move(From::kAnywhere, kBackward, [](rocksdb::Iterator& it) { it.SeekToLast(); });
  }
  void Seek(std::string_view key) override {
    Move(From::kAnywhere, kForward, [&](rocksdb::Iterator& it) { it.Seek(ToSlice(key)); });
  }
  void SeekForPrev(std::string_view key) override {
    Move(From::kAnywhere, kBackward, [&](rocksdb::Iterator& it) { it.SeekForPrev(ToSlice(key)); });
  }

  void Next() override {
    Move(From::kRow, kForward, [this](rocksdb::Iterator& it) {
      if (readahead_.ready_to_start()) readahead_.Start(BytesLeft());
      if (!is_past_row_) it.Next();
    });
  }
  void Prev() override {
    Move(From::kRow, kBackward, [this](rocksdb::Iterator& it) {
      is_past_row_ ? it.SeekForPrev(ToSlice(key_)) : it.Prev();
    });
  }

  bool valid() const override {
    return valid_ && leases()->guard().usable() && !leases()->gate().closed();
  }

  Status status() const override {
    if (leases() != nullptr && !leases()->guard().usable()) return leases()->guard().Refusal();
    if (leases() != nullptr && leases()->gate().closed()) return StoreClosed();
    return SafeStatus(status_.code(), {status_.message()});
  }

  std::string_view key() const override { return key_; }
  ExpiryTime expires_at() const override { return expires_at_; }

  std::string_view value() override {
    if (!value_is_copy_) WithIterator(From::kRow, [this] { CopyValue(); });
    return value_is_copy_ ? value_ : std::string_view();
  }

 private:
  // Up to here a copy costs less than a second pass would. A longer value waits until it is wanted.
  static constexpr size_t kShortValueBytes = 256;
  static constexpr auto kForward = &rocksdb::Iterator::Next;
  static constexpr auto kBackward = &rocksdb::Iterator::Prev;

  // Where a step begins.
  enum class From { kRow, kAnywhere };

  template <typename Step>
  void Move(From from, void (rocksdb::Iterator::*onward)(), Step step) {
    WithIterator(from, [&] {
      step(*iterator_);
      is_past_row_ = false;
      if (expiry_clock_ != nullptr) SkipExpired(onward);
      if (balancer_ != nullptr) balancer_->NoteCursorStep();
      valid_ = iterator_->Valid();
      if (valid_) {
        if (!status_.ok()) status_ = {};
        TakeRow();
      } else {
        status_ = FromRocksDb(iterator_->status());
      }
    });
  }

  // Passing many takes long, so it asks the clock again for a row that seems alive.
  void SkipExpired(void (rocksdb::Iterator::*onward)()) {
    for (; iterator_->Valid() && !leases()->gate().closed(); (*iterator_.*onward)()) {
      std::string_view stored = iterator_->value().ToStringView();
      expires_at_ = TakeExpiry(stored);
      if (expires_at_ > expiry_clock_->latest() && expires_at_ > expiry_clock_->Now()) return;
    }
  }

  // Does nothing if the cursor could not be made, or the store is of no more use; status() tells.
  template <typename Action>
  void WithIterator(From from, const Action& action) {
    if (leases() == nullptr) return;
    static_cast<void>(leases()->guard().Run([&] {
      const Gate::Pass pass = leases()->gate().Enter();
      if (!pass) return Status();
      const MutexLock lock(mutex_);
      const ScopedValue reads_are_ours(ThisThreadReads().readahead, &readahead_);
      if (iterator_ != nullptr || Resume(from)) action();
      ParkIfAsked();
      return Status();
    }));
  }

  void ParkIfAsked() {
    if (!should_park_.load(std::memory_order_relaxed)) return;
    should_park_ = false;
    if (snapshot_ == nullptr) return;
    readahead_.Stop();
    iterator_.reset();
  }

  bool Resume(From from) {
    iterator_.reset(NewCheckedIterator(*db_, options_, family_.get(), *indexes_));
    if (from == From::kAnywhere) return true;
    iterator_->Seek(ToSlice(key_));
    const bool is_on_row = iterator_->Valid() && iterator_->key() == ToSlice(key_);
    // A compaction drops an expired row from snapshots too.
    is_past_row_ = !is_on_row && expiry_clock_ != nullptr && iterator_->status().ok();
    valid_ = is_on_row || is_past_row_;
    if (valid_) {
      if (!value_is_copy_) value_ = iterator_->value().ToStringView();
    } else if (iterator_->status().ok()) {
      status_ = {StatusCode::kCorruption, "a cursor has not found its own row again"};
    } else {
      status_ = FromRocksDb(iterator_->status());
    }
    return valid_;
  }

  void TakeRow() {
    key_ = key_bytes_.Copy(iterator_->key().ToStringView());
    value_ = iterator_->value().ToStringView();
    if (expiry_clock_ != nullptr) {
      TakeExpiry(value_);
      return CopyValue();  // It may be gone after parking.
    }
    value_is_copy_ = value_.size() <= kShortValueBytes;
    if (value_is_copy_) value_ = value_bytes_.Copy(value_);
  }

  // A value too large for the memory that is left fails the cursor, and not the store.
  void CopyValue() {
    status_ = Contained([this] {
      value_ = value_bytes_.Copy(value_);
      return Status();
    });
    valid_ = value_is_copy_ = status_.ok();
  }

  // In table files, from here to the upper bound.
  uint64_t BytesLeft() const {
    if (!upper_bound_) return UINT64_MAX;
    const rocksdb::Range rest(ToSlice(key_), upper_slice_);
    uint64_t bytes = 0;
    return db_->GetApproximateSizes({}, family_.get(), &rest, 1, &bytes).ok() ? bytes : 0;
  }

  Status Open(TableState& table, const CursorOptions& options) {
    WARMSTONE_RETURN_IF_ERROR(CheckBounds(lower_bound_, upper_bound_));
    if (options.readahead_bytes > Readahead::kMostBytes) {
      return InvalidArgument("readahead_bytes is past the limit of 64 MiB");
    }
    WARMSTONE_ASSIGN_OR_RETURN(const ReadSource source, SourceOf(table, options.snapshot));
    Join(table.store.leases);
    if (table.store.rows != nullptr) balancer_ = &table.store.rows->balancer();
    if (source.family == nullptr) {
      iterator_.reset(rocksdb::NewEmptyIterator());
      return {};
    }
    family_ = *source.family;
    db_ = source.db;
    if (table.expires()) expiry_clock_ = table.expiry_clock;
    indexes_ = table.indexes;
    ChooseOptions(source, options, table.has_prefix);
    // Where rows are not cached, they may vanish without a write, and so from a snapshot too.
    if (table.store.rows != nullptr) {
      const auto& given = Access::StateOf(options.snapshot);
      snapshot_ = given != nullptr ? given->moment.snapshot : table.store.Freeze().snapshot;
      options_.snapshot = snapshot_.get();
    }
    Resume(From::kAnywhere);
    return FromRocksDb(iterator_->status());
  }

  void ChooseOptions(const ReadSource& source, const CursorOptions& wanted, bool has_prefix) {
    options_.snapshot = source.snapshot;
    options_.fill_cache = source.fill_cache && wanted.fill_dram_cache;
    options_.readahead_size = wanted.readahead_bytes;
    // RocksDB asks a prefix's filter where the bound shows that no row can be lost by that. But it
    // takes "b\0" for the key after all that start with "a\xff", and would skip "b".
    options_.auto_prefix_mode = has_prefix && upper_bound_ && !upper_bound_->ends_with('\0');
    options_.total_order_seek = !options_.auto_prefix_mode;
    if (lower_bound_) options_.iterate_lower_bound = &(lower_slice_ = *lower_bound_);
    if (upper_bound_) options_.iterate_upper_bound = &(upper_slice_ = *upper_bound_);
  }

  const std::optional<std::string> lower_bound_;
  const std::optional<std::string> upper_bound_;
  rocksdb::Slice lower_slice_;
  rocksdb::Slice upper_slice_;
  Family family_;  // Lets it go on after its table is dropped.
  rocksdb::DB* db_ = nullptr;
  const IndexMemory* indexes_ = nullptr;
  DramBalancer* balancer_ = nullptr;
  std::shared_ptr<ExpiryClock> expiry_clock_;          // Null unless the table's rows expire.
  std::shared_ptr<const rocksdb::Snapshot> snapshot_;  // Null if it cannot park.
  rocksdb::ReadOptions options_;

  Mutex mutex_;  // Keeps Park() from the next two while they are in use.
  std::unique_ptr<rocksdb::Iterator> iterator_;  // Null while it is parked.
  Readahead readahead_;
  std::atomic<bool> should_park_ = false;

  bool valid_ = false;
  bool is_past_row_ = false;  // The iterator has been made again, and no longer has the row.
  ExpiryTime expires_at_ = kNeverExpires;
  bool value_is_copy_ = false;  // Otherwise value_ is the iterator's, and needs a pass.
  std::string_view key_;
  std::string_view value_;
  RowBytes key_bytes_;
  RowBytes value_bytes_;
  Status status_;
};

}  // namespace
}  // namespace internal

Cursor Table::NewCursor(const CursorOptions& options) const {
  std::unique_ptr<internal::CursorState> cursor;
  IgnoringExceptions(
      [&] { cursor = std::make_unique<internal::TableCursor>(state_.get(), options); });
  return internal::Access::Make<Cursor>(std::move(cursor));
}

}  // namespace warmstone
