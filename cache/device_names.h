#pragma once

#include <string>
#include <utility>
#include <vector>

#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// The user's spellings of the flash paths. The engine knows a device only by what its path resolved
// to when it was given, which neither chdir() nor a repointed link changes. Safe from many threads.
class DeviceNames {
 public:
  struct Name {
    // As of now. `path` is not empty and has no NUL.
    static Name Of(const std::string& path);
    // Adds the spelling to a failure that has only the resolved path.
    Status Explain(const Status& failure) const;

    std::string given;
    std::string resolved;
    // For another process: the resolved path, but a block device keeps its links, since a reboot
    // may give its node to another.
    std::string lasting;
  };

  void Add(Name name) {
    const MutexLock lock(mutex_);
    names_.push_back(std::move(name));
  }
  void Remove(const std::string& resolved) {
    const MutexLock lock(mutex_);
    std::erase_if(names_, [&](const Name& name) { return name.resolved == resolved; });
  }
  // The first device that was given so or resolved to this, or else what `path` resolves to now.
  std::string Resolve(const std::string& path) const;
  // An unknown path stands for itself.
  Name Find(const std::string& resolved) const;

 private:
  mutable Mutex mutex_;
  std::vector<Name> names_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
