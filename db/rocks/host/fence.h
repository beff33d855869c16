#pragma once

#include <memory>
#include <string>

#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "util/gate.h"
#include "util/guard.h"

namespace warmstone {

// Stops every change to a store's files once its guard has tripped, so that they can go to a new
// store although the old one's threads cannot be stopped. Safe from many threads.
class Fence : public std::enable_shared_from_this<Fence> {
 public:
  // With a null `guard` it never goes up.
  explicit Fence(std::shared_ptr<Guard> guard) : guard_(std::move(guard)) {}

  template <typename Change>
  IOStatus Pass(const Change& change) {
    try {
      const Gate::Pass pass = gate_.Enter();
      if (pass && !is_up()) return change();
    } catch (...) {
      throw;  // Catching has returned the pass, which HaltOnThrow() would keep for good.
    }
    return ToRocksDb(guard_->Refusal());
  }

  // Puts the writes of `file`, which now has `bytes`, behind the fence. They also fail where they
  // would pass the process's limit on file size, at which the kernel raises SIGXFSZ.
  void Enclose(std::unique_ptr<FSWritableFile>& file, std::string path, uint64_t bytes);

  bool is_up() const { return guard_ != nullptr && guard_->tripped(); }
  // Once it is up: waits for the changes that had begun.
  void AwaitLastChange() { gate_.Close(); }

 private:
  const std::shared_ptr<Guard> guard_;
  Gate gate_;
};

}  // namespace warmstone
