#include <rocksdb/db.h>

#include <utility>

#include "db/integrity/dropped_errors.h"
#include "db/readahead.h"
#include "db/rocksdb_status.h"
#include "db/store/handles/access.h"
#include "db/store/handles/leases.h"
#include "db/store/handles/snapshot.h"
#include "db/store/store_state.h"
#include "util/errors.h"

namespace warmstone {
namespace internal {

// It copies out the position after each move, so that only moving needs a pass.
class CursorState final : public Lease {
 public:
  CursorState(TableState* table, const CursorOptions& options)
      : lower_bound_(options.lower_bound),
        upper_bound_(options.upper_bound),
        readahead_(options.readahead_bytes > 0) {
    status_ = table != nullptr ? Open(*table, options) : EmptyHandle();
  }
  CursorState(const CursorState&) = delete;
  CursorState& operator=(const CursorState&) = delete;
  ~CursorState() override {
    if (leases_ != nullptr) leases_->Remove(*this);
  }

  void Release() override {
    readahead_.Stop();
    iterator_.reset();
    family_.reset();
  }

  template <typename Step>
  void Move(Step step) {
    if (leases_ == nullptr) return;
    const Gate::Pass pass = leases_->gate().Enter();
    if (!pass) return;
    const Readahead::Scope reads_are_ours(readahead_);
    step(*iterator_);
    if (balancer_ != nullptr) balancer_->NoteCursorStep();
    valid_ = iterator_->Valid();
    if (valid_) {
      key_ = iterator_->key().ToStringView();
      value_ = iterator_->value().ToStringView();
      if (!status_.ok()) status_ = {};
    } else {
      status_ = FromRocksDb(iterator_->status());
    }
  }

  void Next() {
    Move([this](rocksdb::Iterator& it) {
      if (readahead_.ready_to_start()) readahead_.Start(BytesLeft());
      it.Next();
    });
  }

  bool valid() const { return valid_ && !closed(); }
  Status status() const { return closed() ? StoreClosed() : status_; }
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  bool closed() const { return leases_ != nullptr && leases_->gate().closed(); }

  // In table files, from here to the upper bound.
  uint64_t BytesLeft() const {
    if (!upper_bound_) return UINT64_MAX;
    const rocksdb::Range rest(ToSlice(key_), upper_slice_);
    uint64_t bytes = 0;
    return db_->GetApproximateSizes({}, family_.get(), &rest, 1, &bytes).ok() ? bytes : 0;
  }

  Status Open(TableState& table, const CursorOptions& options) {
    const Gate::Pass pass = table.gate.Enter();
    if (!pass) return table.Refusal();
    if (lower_bound_ && upper_bound_ && *upper_bound_ < *lower_bound_) {
      return InvalidArgument("the upper bound lies below the lower bound");
    }
    if (options.readahead_bytes > Readahead::kMostBytes) {
      return InvalidArgument("readahead_bytes is past the limit of 64 MiB");
    }
    const Result<ReadSource> source = SourceOf(table, options.snapshot);
    WARMSTONE_RETURN_IF_ERROR(source.status());
    iterator_.reset(source->family != nullptr ? NewIterator(*source, options)
                                              : rocksdb::NewEmptyIterator());
    if (table.store.rows() != nullptr) balancer_ = &table.store.rows()->balancer();
    leases_ = table.store.leases();
    leases_->Add(*this);
    return FromRocksDb(iterator_->status());
  }

  rocksdb::Iterator* NewIterator(const ReadSource& source, const CursorOptions& wanted) {
    rocksdb::ReadOptions options;
    options.snapshot = source.snapshot;
    options.fill_cache = source.fill_cache && wanted.fill_dram_cache;
    options.readahead_size = wanted.readahead_bytes;
    options.total_order_seek = true;  // Whatever prefix extractor rocksdb_options has set.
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
  std::shared_ptr<Leases> leases_;  // Null if the cursor could not be made.
  Family family_;                   // Lets it go on after its table is dropped.
  rocksdb::DB* db_ = nullptr;
  std::unique_ptr<rocksdb::Iterator> iterator_;
  Readahead readahead_;
  DramBalancer* balancer_ = nullptr;

  bool valid_ = false;
  std::string_view key_;
  std::string_view value_;
  Status status_;
};

Cursor Access::MakeCursor(std::unique_ptr<CursorState> state) { return Cursor(std::move(state)); }

}  // namespace internal

Cursor Table::NewCursor(const CursorOptions& options) const {
  return internal::Access::MakeCursor(
      std::make_unique<internal::CursorState>(state_.get(), options));
}

Cursor::Cursor(std::unique_ptr<internal::CursorState> state) : state_(std::move(state)) {}
Cursor::Cursor(Cursor&& other) noexcept = default;
Cursor& Cursor::operator=(Cursor&& other) noexcept = default;
Cursor::~Cursor() = default;

void Cursor::SeekToFirst() {
  if (state_ != nullptr) state_->Move([](rocksdb::Iterator& it) { it.SeekToFirst(); });
}

void Cursor::SeekToLast() {
  if (state_ != nullptr) state_->Move([](rocksdb::Iterator& it) { it.SeekToLast(); });
}

// The key is copied because it may be this cursor's own, which a seek overwrites.
void Cursor::Seek(std::string_view key) {
  if (state_ != nullptr) state_->Move([&](rocksdb::Iterator& it) { it.Seek(std::string(key)); });
}

void Cursor::SeekForPrev(std::string_view key) {
  if (state_ == nullptr) return;
  state_->Move([&](rocksdb::Iterator& it) { it.SeekForPrev(std::string(key)); });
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
