#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/refill/refiller.h"
#include "db/tier/cache_stack.h"

namespace warmstone {

// What is done for another program's database while that holds its lock: statistics are saved in
// its directory, and what is hot is recorded there, to refill an empty flash from.
class LockedDatabase {
 public:
  // `directory` is spelled as in the paths of its table files. There are no `blocks` without flash.
  LockedDatabase(const CacheStack& caches, const std::string& directory,
                 std::optional<BlockLayer> blocks);

  // Saves both a last time. Call it once, before the lock is released.
  void Finish();
  // DestroyDB() knows nothing of what was saved, and would leave the directory behind for it. Call
  // this before a lock is released for which there is no such object.
  static void RemoveOrphans(const std::string& directory);

 private:
  std::string directory_;  // Canonical.
  std::shared_ptr<Saver> saver_;
  std::unique_ptr<Refiller> refiller_;
};

}  // namespace warmstone
