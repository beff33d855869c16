// Serializable transactions. Store::Transact() is the usual way to run one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/export.h"
#include "warmstone/options.h"
#include "warmstone/status.h"
#include "warmstone/table.h"

namespace warmstone {

namespace internal {
class TransactionState;
}  // namespace internal

// Reads and writes of any tables of one store, which take effect as if at one instant, or not at
// all. Its reads show one moment of the store, no earlier than the first of them, with its own
// writes on top. Destroying it without a commit discards its writes. It may outlive its store. One
// thread at a time, for it and its cursors together.
//
// The calls are those of Table. Any failure but kNotFound ends the transaction, and every later
// call returns it: bad input, a failed read, or growing past kMaxTransactionBytes.
class WARMSTONE_EXPORT Transaction {
 public:
  Transaction(Transaction&& other) noexcept;
  Transaction& operator=(Transaction&& other) noexcept;
  ~Transaction();

  Result<std::string> Get(const Table& table, std::string_view key);
  std::vector<Result<std::string>> MultiGet(const Table& table,
                                            std::span<const std::string_view> keys);
  Result<int64_t> GetCounter(const Table& table, std::string_view key);
  // It reads the keys that it passes over, not all within its bounds. Each move sees the
  // transaction's writes so far. It fails once that has ended. `options.snapshot` must be empty.
  Cursor NewCursor(const Table& table, const CursorOptions& options = {});

  // These read nothing, and so cause this transaction no conflict.
  void Put(const Table& table, std::string_view key, std::string_view value);
  void PutUntil(const Table& table, std::string_view key, std::string_view value,
                ExpiryTime expires_at);
  void Add(const Table& table, std::string_view key, int64_t amount);
  void Delete(const Table& table, std::string_view key);
  void DeleteRange(const Table& table, std::string_view begin, std::string_view end);

  // The same, for the default table.
  Result<std::string> Get(std::string_view key);
  std::vector<Result<std::string>> MultiGet(std::span<const std::string_view> keys);
  Cursor NewCursor(const CursorOptions& options = {});
  void Put(std::string_view key, std::string_view value);
  void Delete(std::string_view key);
  void DeleteRange(std::string_view begin, std::string_view end);

  // Applies its writes, and ends it. Fails with kConflict, having written nothing, if any other
  // write has since touched a key that it read, even an absent one, or such a row has expired.
  // Without writes it never conflicts. Others can see a durable commit while it waits for the disk.
  // Not for the function of Store::Transact(), where it fails with kInvalidArgument.
  Status Commit(const WriteOptions& options = {});

 private:
  friend struct internal::Access;
  explicit Transaction(std::shared_ptr<internal::TransactionState> state);
  std::shared_ptr<internal::TransactionState> state_;
};

}  // namespace warmstone
