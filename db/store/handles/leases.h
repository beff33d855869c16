// Cursors and snapshots hold parts of the database, and may outlive it. These take the parts back.
#pragma once

#include <mutex>
#include <unordered_set>

#include "util/gate.h"

namespace warmstone {

class Lease {
 public:
  virtual ~Lease() = default;
  // Lets go of all that belongs to the database. Called once.
  virtual void Release() = 0;
};

// Shared by a store and its leases. Safe from many threads.
class Leases {
 public:
  // A lease uses the database only while it holds a pass.
  Gate& gate() { return gate_; }

  // Only before ReleaseAll().
  void Add(Lease& lease);
  // Releases the lease, unless that has been done or it was never added.
  void Remove(Lease& lease);
  // Closes the gate and releases every lease.
  void ReleaseAll();

 private:
  Gate gate_;
  std::mutex mutex_;
  std::unordered_set<Lease*> held_;
};

}  // namespace warmstone
