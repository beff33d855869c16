#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "bindings/python/native/gil.h"
#include "bindings/python/native/scan.h"
#include "warmstone/transaction.h"

namespace warmstone::python {

// A transaction and its cursors are for one thread at a time together, so it owns them all. Python
// can keep any of them past the transaction's end.
class OpenTransaction {
 public:
  explicit OpenTransaction(Transaction own) : own_(std::move(own)), transaction_(&*own_) {}
  // That of Store::Transact(), whose function must call End() before it returns.
  explicit OpenTransaction(Transaction* borrowed) : transaction_(borrowed) {}

  // These two throw a Status after End().
  Transaction& get() const {
    if (transaction_ == nullptr) throw Status(StatusCode::kClosed, "the transaction has ended");
    return *transaction_;
  }
  Scan& scan(uint64_t number) {
    get();
    return scans_.at(number);
  }

  uint64_t AddScan(Scan scan) {
    scans_.emplace(++last_number_, std::move(scan));
    return last_number_;
  }
  void DropScan(uint64_t number) { scans_.erase(number); }

  void End() {
    scans_.clear();
    transaction_ = nullptr;
    own_.reset();
  }

 private:
  std::optional<Transaction> own_;
  Transaction* transaction_;
  std::map<uint64_t, Scan> scans_;
  uint64_t last_number_ = 0;
};

struct SharedTransaction {
  template <typename OwnOrBorrowed>
  explicit SharedTransaction(OwnOrBorrowed transaction)
      : open(std::make_shared<Exclusive<OpenTransaction>>(std::move(transaction))) {}

  void End() const {
    if (!open->inherited()) open->UseWithoutGil([](OpenTransaction& own) { own.End(); });
  }

  std::shared_ptr<Exclusive<OpenTransaction>> open;
};

}  // namespace warmstone::python
