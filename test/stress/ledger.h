// Transactions, counters and expiry, in three tables of their own. Each operation keeps a rule that
// only a serializable history keeps, and every moment of the store must obey them all:
//
//   a total       transfers leave the sum of the accounts at 0, and batches that of two counters
//   lost updates  a row that transactions increment equals a counter that they add to
//   write skew    of two doctors, one may leave only while the other has not
//   phantoms      a seat is taken only while fewer than three are
//   plain writes  a mirror, which transactions copy from its source, equals that
//   expiry        a lease is there until the time that a plain row has, and no longer
#pragma once

#include <functional>

#include "test/stress/dice.h"
#include "test/stress/shared.h"
#include "warmstone/store.h"

namespace warmstone::stress {

// Safe from many threads. A broken rule ends the process.
class Ledger {
 public:
  // Checks a store that has just been opened against what had to survive.
  Ledger(Shared& shared, Store& store, int durable_one_in);

  // Each makes one of its kind at random.
  void Transact(Dice& dice);
  void WritePlainly(Dice& dice);
  void LoadMirror(Dice& dice);
  void Count(Dice& dice);
  // Reads one moment of `store`: ours, a follower's or a restored one.
  void Audit(Store& store, Dice& dice) const;

 private:
  WriteOptions AnyDurability(Dice& dice) const;
  void Run(const WriteOptions& options, const std::function<void(Transaction&)>& function);
  void Increment(Dice& dice);
  int64_t NumberIn(const Result<std::string>& row) const;
  void Recover(RisingCount& count, int64_t found) const;

  Shared& shared_;
  LedgerRecord& record_ = shared_.model.ledger();
  Store& store_;
  const int durable_one_in_;
  Table rows_;
  Table counters_;
  Table leases_;
};

}  // namespace warmstone::stress
