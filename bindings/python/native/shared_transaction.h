#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "bindings/python/native/exclusive.h"
#include "bindings/python/native/scan.h"
#include "warmstone/transaction.h"

namespace warmstone::python {

// A transaction and its cursors are for one thread at a time together, so it owns them all. Python
// can keep any of them past the transaction's end.
struct OpenTransaction {
  explicit OpenTransaction(Transaction begun) : own(std::move(begun)), transaction(*own) {}
  // That of Store::Transact(), whose function must end this before it returns.
  explicit OpenTransaction(Transaction* borrowed) : transaction(*borrowed) {}

  std::optional<Transaction> own;
  Transaction& transaction;
  std::map<uint64_t, Scan> scans;
  uint64_t scans_made = 0;
};

struct SharedTransaction {
  template <typename OwnOrBorrowed>
  explicit SharedTransaction(OwnOrBorrowed transaction)
      : open(std::make_shared<Exclusive<OpenTransaction>>(std::move(transaction))) {}

  std::shared_ptr<Exclusive<OpenTransaction>> open;
};

}  // namespace warmstone::python
