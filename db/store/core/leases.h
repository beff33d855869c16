// Cursors and snapshots hold parts of the database, and may outlive it. These take the parts back.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_set>
#include <utility>

#include "util/gate.h"
#include "util/guard.h"
#include "util/mutex.h"

namespace warmstone {

class Leases;

class Lease {
 public:
  enum class Kind { kCursor, kSnapshot, kBulkLoad };

  // The way to destroy one. If the store's guard refuses, it stays as it is, for good.
  static void Dispose(Lease* lease);

  explicit Lease(Kind kind) : kind_(kind) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  virtual ~Lease() = default;

  // Lets go of all that belongs to the database. Called once.
  virtual void Release() = 0;
  // Lets go of the write buffers and files that it can do without. Any thread may call it.
  virtual void Park() {}
  Kind kind() const { return kind_; }

 protected:
  // Before it takes any part of the database, with a pass of the store or of a table.
  void Join(std::shared_ptr<Leases> leases);
  // Null until then.
  Leases* leases() const { return leases_.get(); }

 private:
  const Kind kind_;
  std::shared_ptr<Leases> leases_;
};

// Move assignment, for a handle that owns a lease.
template <typename State>
void ReplaceLease(std::unique_ptr<State>& held, std::unique_ptr<State> taken) {
  held.swap(taken);
  Lease::Dispose(taken.release());
}

// Shared by a store and its leases. Safe from many threads.
class Leases {
 public:
  explicit Leases(std::shared_ptr<Guard> guard) : guard_(std::move(guard)) {}

  // A lease uses the database only inside the guard, and while it holds a pass.
  Guard& guard() const { return *guard_; }
  Gate& gate() { return gate_; }

  // Only before ReleaseAll().
  void Add(Lease& lease);
  // Releases the lease, unless that has been done or it was never added. Fails if the guard does.
  Status Remove(Lease& lease);
  // Closes the gate and releases every lease.
  void ReleaseAll();
  // The caller is inside the guard, and keeps the store from closing.
  void ParkAll();
  uint64_t Count(Lease::Kind kind);

 private:
  const std::shared_ptr<Guard> guard_;
  Gate gate_;
  Mutex mutex_;
  std::unordered_set<Lease*> held_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
