#include <rocksdb/db.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "db/blocks/readahead.h"
#include "db/metrics/read_context.h"
#include "db/rocks/status.h"
#include "db/rocks/workarounds/dropped_errors.h"
#include "db/store/api/calls.h"
#include "db/store/core/access.h"
#include "util/errors.h"

namespace warmstone {
namespace internal {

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
class CursorState final : public Lease {
 public:
  CursorState(TableState* table, const CursorOptions& options)
      : Lease(Kind::kCursor),
        lower_bound_(options.lower_bound),
        upper_bound_(options.upper_bound),
        readahead_(options.readahead_bytes > 0) {
    status_ = WithTable(table, [&] { return Open(*table, options); });
  }

  void Release() override {
    readahead_.Stop();
    iterator_.reset();
    family_.reset();
  }

  template <typename Step>
  void Move(Step step) {
    WithIterator([&] {
      const ScopedValue reads_are_ours(ThisThreadReads().readahead, &readahead_);
      step(*iterator_);
      if (balancer_ != nullptr) balancer_->NoteCursorStep();
      valid_ = iterator_->Valid();
      if (valid_) {
        TakeRow();
        if (!status_.ok()) status_ = {};
      } else {
        status_ = FromRocksDb(iterator_->status());
      }
    });
  }

  void Next() {
    Move([this](rocksdb::Iterator& it) {
      if (readahead_.ready_to_start()) readahead_.Start(BytesLeft());
      it.Next();
    });
  }

  bool valid() const { return valid_ && leases()->guard().usable() && !leases()->gate().closed(); }

  Status status() const {
    if (leases() != nullptr && !leases()->guard().usable()) return leases()->guard().Refusal();
    if (leases() != nullptr && leases()->gate().closed()) return StoreClosed();
    return SafeStatus(status_.code(), {status_.message()});
  }

  std::string_view key() const { return key_; }

  std::string_view value() {
    if (!value_is_copy_) WithIterator([this] { CopyValue(); });
    return value_is_copy_ ? value_ : std::string_view();
  }

 private:
  // Up to here a copy costs less than a second pass would. A longer value waits until it is wanted.
  static constexpr size_t kShortValueBytes = 256;

  // Does nothing if the cursor could not be made, or the store is of no more use; status() tells.
  template <typename Action>
  void WithIterator(const Action& action) {
    if (leases() == nullptr) return;
    static_cast<void>(leases()->guard().Run([&] {
      if (const Gate::Pass pass = leases()->gate().Enter()) action();
      return Status();
    }));
  }

  void TakeRow() {
    key_ = key_bytes_.Copy(iterator_->key().ToStringView());
    value_ = iterator_->value().ToStringView();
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
    iterator_.reset(source.family != nullptr ? NewIterator(source, options, table.has_prefix)
                                             : rocksdb::NewEmptyIterator());
    if (table.store.rows != nullptr) balancer_ = &table.store.rows->balancer();
    return FromRocksDb(iterator_->status());
  }

  rocksdb::Iterator* NewIterator(const ReadSource& source, const CursorOptions& wanted,
                                 bool has_prefix) {
    rocksdb::ReadOptions options;
    options.snapshot = source.snapshot;
    options.fill_cache = source.fill_cache && wanted.fill_dram_cache;
    options.readahead_size = wanted.readahead_bytes;
    // RocksDB asks a prefix's filter where the bound shows that no row can be lost by that. But it
    // takes "b\0" for the key after all that start with "a\xff", and would skip "b".
    options.auto_prefix_mode = has_prefix && upper_bound_ && !upper_bound_->ends_with('\0');
    options.total_order_seek = !options.auto_prefix_mode;
    if (lower_bound_) options.iterate_lower_bound = &(lower_slice_ = *lower_bound_);
    if (upper_bound_) options.iterate_upper_bound = &(upper_slice_ = *upper_bound_);
    family_ = *source.family;
    db_ = source.db;
    return NewCheckedIterator(*source.db, options, family_.get());
  }

  const std::optional<std::string> lower_bound_;
  const std::optional<std::string> upper_bound_;
  rocksdb::Slice lower_slice_;
  rocksdb::Slice upper_slice_;
  Family family_;  // Lets it go on after its table is dropped.
  rocksdb::DB* db_ = nullptr;
  std::unique_ptr<rocksdb::Iterator> iterator_;
  Readahead readahead_;
  DramBalancer* balancer_ = nullptr;

  bool valid_ = false;
  bool value_is_copy_ = false;  // Otherwise value_ is the iterator's, and needs a pass.
  std::string_view key_;
  std::string_view value_;
  RowBytes key_bytes_;
  RowBytes value_bytes_;
  Status status_;
};

}  // namespace internal

Cursor Table::NewCursor(const CursorOptions& options) const {
  std::unique_ptr<internal::CursorState> cursor;
  IgnoringExceptions(
      [&] { cursor = std::make_unique<internal::CursorState>(state_.get(), options); });
  return internal::Access::Make<Cursor>(std::move(cursor));
}

Cursor::Cursor(std::unique_ptr<internal::CursorState> state) : state_(std::move(state)) {}
Cursor::Cursor(Cursor&& other) noexcept = default;
Cursor::~Cursor() { Lease::Dispose(state_.release()); }

Cursor& Cursor::operator=(Cursor&& other) noexcept {
  ReplaceLease(state_, std::move(other.state_));
  return *this;
}

void Cursor::SeekToFirst() {
  if (state_ != nullptr) state_->Move([](rocksdb::Iterator& it) { it.SeekToFirst(); });
}

void Cursor::SeekToLast() {
  if (state_ != nullptr) state_->Move([](rocksdb::Iterator& it) { it.SeekToLast(); });
}

void Cursor::Seek(std::string_view key) {
  if (state_ != nullptr) state_->Move([&](rocksdb::Iterator& it) { it.Seek(ToSlice(key)); });
}

void Cursor::SeekForPrev(std::string_view key) {
  if (state_ == nullptr) return;
  state_->Move([&](rocksdb::Iterator& it) { it.SeekForPrev(ToSlice(key)); });
}

void Cursor::Next() {
  if (valid()) state_->Next();
}

void Cursor::Prev() {
  if (valid()) state_->Move([](rocksdb::Iterator& it) { it.Prev(); });
}

bool Cursor::valid() const { return state_ != nullptr && state_->valid(); }

Status Cursor::status() const {
  return state_ != nullptr ? state_->status() : internal::EmptyHandle();
}

std::string_view Cursor::key() const { return valid() ? state_->key() : std::string_view(); }

std::string_view Cursor::value() const { return valid() ? state_->value() : std::string_view(); }

}  // namespace warmstone
