// A transaction's cursor: its own writes on top of a cursor of the table.

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "db/store/api/cursor.h"
#include "db/store/api/transaction_state.h"
#include "db/store/core/access.h"

namespace warmstone::internal {
namespace {

// A move begins in a gap between keys, which goes by the key that would follow it. None is the gap
// after all keys.
using Gap = std::optional<std::string>;

class TransactionCursor final : public CursorState {
 public:
  TransactionCursor(std::shared_ptr<TransactionState> transaction, Table table,
                    CursorOptions options)
      : transaction_(std::move(transaction)),
        table_(std::move(table)),
        options_(std::move(options)) {
    static_cast<void>(transaction_->With(table_, [this](const OwnWrites& own) -> Status {
      if (Access::StateOf(options_.snapshot) != nullptr)
        return InvalidArgument("a transaction's cursor takes no snapshot");
      scan_ = &transaction_->reads().AddScan(
          KeySpan::Of(own.table().id, options_.lower_bound, options_.upper_bound));
      return OpenStored();
    }));
  }
  ~TransactionCursor() override {
    if (scan_ != nullptr && transaction_->may_use_reads()) transaction_->reads().RemoveScan(*scan_);
  }
  void Release() override {}

  void SeekToFirst() override { Seek(""); }
  void SeekToLast() override {
    Move(Way::kBackward, false, [] { return Gap(); });
  }
  void Seek(std::string_view key) override {
    Move(Way::kForward, false, [&] { return Gap(key); });
  }
  void SeekForPrev(std::string_view key) override {
    Move(Way::kBackward, false, [&] { return Gap(KeyAfter(std::string(key))); });
  }
  void Next() override {
    Move(Way::kForward, true, [this] { return Gap(KeyAfter(key_)); });
  }
  void Prev() override {
    Move(Way::kBackward, true, [this] { return Gap(key_); });
  }

  bool valid() const override { return is_on_row_ && transaction_->is_open(); }
  Status status() const override { return transaction_->status(); }
  std::string_view key() const override { return key_; }
  std::string_view value() override { return value_; }
  ExpiryTime expires_at() const override { return expires_at_; }

 private:
  enum class Way { kForward, kBackward };

  template <typename Start>
  void Move(Way way, bool goes_on, const Start& start) {
    static_cast<void>(transaction_->With(table_, [&](const OwnWrites& own) -> Status {
      bool is_near = std::exchange(way_, way) == way && goes_on;
      const Gap from = WithinBounds(start());
      // Each turn covers more, and what is covered changes only by overtaking, which is final.
      while (true) {
        if (!is_near) SeekStored(from);
        FindRow(own, from);
        if (!stored_->valid()) WARMSTONE_RETURN_IF_ERROR(stored_->status());
        if (reads_the_past_ || transaction_->reads().Cover(*scan_, SpanPassed(own, from)))
          return {};
        WARMSTONE_RETURN_IF_ERROR(OpenStored());
        is_near = false;
      }
    }));
  }

  Status OpenStored() {
    ReadSet& reads = transaction_->reads();
    reads.Restart(*scan_);
    reads_the_past_ = reads.overtaken();
    CursorOptions options = options_;
    if (reads_the_past_) options.snapshot = reads.moment();
    stored_ = table_.NewCursor(options);
    return stored_->status();
  }

  Gap WithinBounds(const Gap& gap) const {
    if (options_.upper_bound && (!gap || gap > options_.upper_bound)) return options_.upper_bound;
    return gap ? std::max(gap, options_.lower_bound) : gap;
  }

  bool forward() const { return way_ == Way::kForward; }
  bool IsBehind(std::string_view key, const Gap& gap) const {
    return forward() ? key < *gap : gap && key >= *gap;
  }

  // To the first row ahead of the gap, or to the last one behind it.
  void SeekStored(const Gap& gap) {
    if (forward()) return stored_->Seek(*gap);
    gap ? stored_->SeekForPrev(*gap) : stored_->SeekToLast();
  }

  // Takes it to the first row ahead of the gap that the transaction has not deleted with a range.
  void AdvanceStored(const OwnWrites& own, Gap gap) {
    while (stored_->valid()) {
      if (IsBehind(stored_->key(), gap)) {
        forward() ? stored_->Next() : stored_->Prev();
      } else if (const auto* const deleted = own.deleted_ranges().Find(stored_->key())) {
        gap = forward() ? deleted->second : deleted->first;
        SeekStored(gap);
      } else {
        return;
      }
    }
  }

  const OwnWrites::Rows::value_type* OwnRowAhead(const OwnWrites& own, const Gap& gap) const {
    const OwnWrites::Rows& rows = own.rows();
    const auto next = gap ? rows.lower_bound(*gap) : rows.end();
    if (next == (forward() ? rows.end() : rows.begin())) return nullptr;
    const auto& row = forward() ? *next : *std::prev(next);
    const bool is_inside = forward() ? !options_.upper_bound || row.first < *options_.upper_bound
                                     : row.first >= options_.lower_bound;
    return is_inside ? &row : nullptr;
  }

  void FindRow(const OwnWrites& own, Gap gap) {
    for (is_on_row_ = false; !is_on_row_; gap = forward() ? KeyAfter(key_) : key_) {
      AdvanceStored(own, gap);
      const auto* const written = OwnRowAhead(own, gap);
      const bool is_stored = stored_->valid() &&
                             (written == nullptr || (forward() ? stored_->key() <= written->first
                                                               : stored_->key() >= written->first));
      if (!is_stored && written == nullptr) return;
      key_ = is_stored ? stored_->key() : written->first;
      const bool is_written = written != nullptr && written->first == key_;
      expires_at_ = is_written ? written->second.expires_at : stored_->expires_at();
      std::optional<std::string> value = own.ValueOf(
          key_, is_stored ? std::optional(std::string(stored_->value())) : std::nullopt);
      // `stored_` may have been resting on it for long.
      is_on_row_ =
          value && (expires_at_ == kNeverExpires || expires_at_ > own.table().expiry_clock->Now());
      if (is_on_row_ && !is_written) transaction_->reads().NoteExpiry(expires_at_);
      if (value) value_ = *std::move(value);
    }
  }

  KeySpan SpanPassed(const OwnWrites& own, const Gap& from) const {
    const uint32_t table_id = own.table().id;
    if (forward())
      return KeySpan::Of(table_id, from, is_on_row_ ? KeyAfter(key_) : options_.upper_bound);
    return KeySpan::Of(table_id, is_on_row_ ? key_ : options_.lower_bound, from);
  }

  const std::shared_ptr<TransactionState> transaction_;
  const Table table_;
  const CursorOptions options_;
  ReadSet::Scan* scan_ = nullptr;
  std::optional<Cursor> stored_;  // It has passed no row that lies ahead.
  bool reads_the_past_ = false;

  Way way_ = Way::kForward;
  bool is_on_row_ = false;
  std::string key_;
  std::string value_;
  ExpiryTime expires_at_ = kNeverExpires;
};

}  // namespace

Cursor NewTransactionCursor(const std::shared_ptr<TransactionState>& transaction,
                            const Table& table, const CursorOptions& options) {
  std::unique_ptr<CursorState> cursor;
  if (transaction != nullptr) {
    IgnoringExceptions(
        [&] { cursor = std::make_unique<TransactionCursor>(transaction, table, options); });
  }
  return Access::Make<Cursor>(std::move(cursor));
}

}  // namespace warmstone::internal
