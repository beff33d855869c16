#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/entry.h"
#include "cache/common/flash_environment.h"
#include "cache/common/monitor.h"
#include "cache/device_names.h"
#include "cache/policy/back_off.h"
#include "cache/policy/write_budget.h"
#include "util/fork.h"
#include "util/gate.h"

namespace warmstone {

class Engine;
struct EnginePlan;

struct LookupRequest {
  EntryKey key;
  // For a piece of a scan. Its miss is no evidence for admitting it, and its read's time says
  // nothing beside the disk's time for a block.
  bool scanning = false;
  bool found = false;
  std::string value;
};

// A persistent cache of byte strings on flash. It may forget anything, but what it returns is what
// was offered under that very key. Once open it never fails: trouble shows as misses, in the
// statistics and in the log. Safe from many threads.
class FlashCache {
 public:
  // Opens the devices and recovers their blocks. Fails for bad options and for a path that is in
  // use or holds something else; for an unusable device only if `options.required`.
  static Result<std::shared_ptr<FlashCache>> Open(const FlashOptions& options,
                                                  FlashEnvironment environment = {});
  ~FlashCache();

  // Writes out what is buffered and releases the devices. Later calls miss or do nothing.
  void Close();
  bool closed() const { return stamp_.inherited() || gate_.closed(); }

  // One flash read, and never a wait for a write. Counts as a read of the key.
  bool Lookup(const EntryKey& key, std::string& value);
  // The same for many keys, with their flash reads issued together.
  void LookupBatch(std::span<LookupRequest> requests);

  // From DRAM alone, and so wrong for about one absent row in a few hundred. A block is known by
  // all 48 bits of its hash.
  bool MayContain(const EntryKey& key) const;
  // Whether Offer() would find the block there already: on a working device, at that priority.
  bool HasBlock(const EntryKey& key, Priority priority) const;
  // Counts a read that a cache above this one served. Returns MayContain(key).
  bool Touch(const EntryKey& key);
  // Roughly how often the key was read of late, from 0 to kMaxHeat, whether cached or not.
  int Heat(const EntryKey& key) const;

  // Copies the entry into the write buffer, unless admission, the write budget or a full buffer
  // refuses it, and returns whether it was taken. A row's earlier value goes either way; a block
  // that seems to be cached already is written again only to raise its priority.
  bool Offer(const EntryKey& key, std::string_view value, const OfferOptions& options = {});
  // Neither does any I/O. An erased block may return after a crash; an erased row never does.
  // Erase() returns what MayContain() would have.
  bool Erase(const EntryKey& key);
  void EraseGroup(uint32_t group);

  // Rises by one each time the cache has admitted another 1/32 of what it holds. A cache above this
  // one that calls Touch() every other step keeps its entries here.
  uint32_t turnover() const;

  // Tells the cache how fast the disk behind it is, so that it can step aside when it is no help.
  // `direct` says that the read went past the page cache.
  void NoteDiskRead(Duration latency, size_t bytes, bool direct) {
    disk_latency_.Note(latency, bytes, direct);
  }

  // Returns when what has been taken so far is on the devices, or they have failed.
  void Flush();
  // Does all the writing and evicting that is due. For owners without a background thread.
  void RunBackgroundWork();

  // For an owner that caches rows (FlashEnvironment::owner_caches_rows). The rows of the last
  // checkpoint are back after Open(), and the tag is that checkpoint's. Before it looks up any row
  // or takes a checkpoint, the owner erases those that have changed since, or all of them.
  const std::optional<std::string>& recovered_tag() const { return recovered_tag_; }
  void EraseAllRows();
  // Whether enough has been admitted, or long enough ago, that a crash would lose too much.
  bool CheckpointDue() const;
  // Flushes, records which entries are live, and then calls `make_tag`, which returns a tag of at
  // most 8 KiB to store with them, or nothing to leave the last checkpoint standing. Returns
  // whether a device has the new one.
  bool TakeCheckpoint(const std::function<std::optional<std::string>()>& make_tag);

  // Changes while open. They fail with kClosed after Close(), and a failure changes nothing.
  // What is buffered is written first, under the old budget.
  Status SetWriteBudget(uint64_t bytes_per_second);
  // These rebuild the index, which takes as long as opening. Meanwhile lookups and erases go on,
  // offers are dropped, and checkpoints wait. An added device keeps its blocks, but none of its
  // rows. Fails as Open() does with `required`, and if the device does not suit the present
  // regions.
  Status AddDevice(const FlashDevice& device);
  // Takes the spelling that a device was given in, or any path that leads to it. Fails with
  // kNotFound for another.
  Status DropDevice(const std::string& path);
  // As they are now, the unusable ones included, each by what its path resolved to when it was
  // given. None after Close().
  std::vector<FlashDevice> devices() const;
  // The present devices and budget, with paths that suit any working directory.
  FlashOptions OptionsToReopen() const;

  // As given to Open().
  const FlashOptions& options() const { return options_; }
  uint64_t capacity_bytes() const { return capacity_bytes_; }
  uint64_t used_bytes() const;
  // Larger entries, key and value together, are refused. At least 48 KiB.
  size_t max_entry_bytes() const { return max_entry_bytes_; }
  FlashStatistics GetStatistics() const;
  Latencies GetReadLatencies() const;

 private:
  FlashCache(FlashOptions options, FlashEnvironment environment);

  Status OpenEngine();
  void NoteSizes();
  void ChangeDevices(EnginePlan plan) REQUIRES(close_mutex_);
  uint64_t HashOf(const EntryKey& key) const;
  // To a forked child the flash is closed: its devices and rings are the parent's.
  Gate::Pass Enter() const { return stamp_.inherited() ? Gate::Pass() : gate_.Enter(); }

  const ForkStamp stamp_;
  const FlashOptions options_;
  const FlashEnvironment environment_;
  Monitor monitor_;
  WriteBudget budget_;
  DiskLatency disk_latency_;
  DeviceNames names_;

  // Shared, before they take their pass, by the calls that write or may wait long. So a pause of
  // the gate waits only for lookups and offers.
  SharedMutex change_mutex_;
  mutable Gate gate_;
  // It lasts only until Close() or a change of devices, so every use of it holds a pass.
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Engine> successor_;  // While there is one, it gets every erase too.
  std::atomic<uint64_t> capacity_bytes_ = 0;
  std::atomic<size_t> max_entry_bytes_ = 0;
  std::optional<std::string> recovered_tag_;

  mutable Mutex close_mutex_;
  FlashStatistics sizes_at_close_ GUARDED_BY(close_mutex_);
};

}  // namespace warmstone
