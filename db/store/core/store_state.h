#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "db/conflicts/arbiter.h"
#include "db/refill/refiller.h"
#include "db/rocks/log.h"
#include "db/rows/row_tier.h"
#include "db/store/core/catalog.h"
#include "db/store/core/leases.h"
#include "db/store/core/multi_getter.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/metadata/home_file_system.h"
#include "db/store/placement/placement.h"
#include "db/tier/cache_stack.h"

namespace warmstone::internal {

class Writer;

// What an open store has whether it is the Writer or a Follower, and how it opens and closes.
//
// Every public call runs inside `guard`, with a pass of `gate` or of a table, which is what closing
// waits for. With a pass, the parts below stand still, and each is safe from many threads.
class StoreState : public std::enable_shared_from_this<StoreState> {
 public:
  // `path` is absolute.
  StoreState(const std::string& path, const Options& options, const StoreEnvironment& environment);
  StoreState(const StoreState&) = delete;
  StoreState& operator=(const StoreState&) = delete;
  virtual ~StoreState() = default;

  // These three need no pass.
  Status Open(const Options& options, const StoreEnvironment& environment);
  // As Store::Close(), also after a failed Open(). If the guard has tripped, it only lets go.
  Status End();
  Statistics GetStatistics();

  // Null for a follower.
  virtual Writer* writer() { return nullptr; }
  virtual Status CatchUp() { return {}; }
  // The present, for a snapshot.
  virtual Moment Freeze() = 0;
  Snapshot TakeSnapshot();

  // For long work to ask now and then, since closing waits for it.
  Status CheckOpen() const { return gate.closed() ? StoreClosed() : Status(); }
  Status ChangeFlash(const std::function<Status(FlashCache&)>& change);

  const uint64_t id;
  const std::shared_ptr<Guard> guard;
  Gate gate;
  // Paused while a bulk load enters the database. Whoever fixes a moment of it holds a pass.
  Gate load_gate;
  const std::shared_ptr<Leases> leases = std::make_shared<Leases>(guard);
  const std::shared_ptr<EventLog> log;
  const std::shared_ptr<Arbiter> arbiter =
      std::make_shared<Arbiter>([this] { return TakeSnapshot(); });
  Counter commits;
  Counter conflicts;

  const std::shared_ptr<HomeFileSystem> files;
  const Directory directory;
  Placement placement;

  RocksDbSetup rocks;
  std::optional<CacheStack> caches;
  std::unique_ptr<RowTier> rows;  // Null unless it caches rows, which only a writer can.
  MultiGetter multi_getter{load_gate, *guard};

  Catalog catalog{*this};
  Table default_table;
  // Null unless a writer has flash for blocks. Last, because its thread uses the rest.
  std::unique_ptr<Refiller> refiller;

 protected:
  // Steps of OpenDatabase().
  Status OpenCaches(FlashOptions flash, FlashEnvironment environment, const CacheOwner& owner);
  void ApplyPoliciesEarly(const TableSettings& settings);
  void JoinLog() { log_file_ = log->Join(rocks.options.info_log); }

  Mutex release_mutex;  // For Abandon(), and whatever destroys the parts that it uses.

 private:
  // The rest of Open(), for a directory that holds what was `found`.
  virtual Status OpenDatabase(DirectoryKind found, const Options& options,
                              const StoreEnvironment& environment) = 0;
  // Runs `close` inside the guard.
  virtual Status RunClosing(Status (*close)(StoreState&));
  virtual void OnFlashChanged() {}

  // Close() calls these four, in this order.
  virtual Status FinishWriting() { return {}; }
  virtual Status CloseDatabase() = 0;
  virtual void AfterDatabaseCloses() {}
  virtual void Unlock() = 0;
  // Once the guard has tripped, Abandon() calls only this, and then Unlock().
  virtual void StopThreads() {}

  Status Close();
  Status Abandon();

  std::shared_ptr<rocksdb::Logger> log_file_;  // While it exists, the LOG gets the lines of `log`.
  Mutex flash_change_mutex_;
  Mutex close_mutex_;
  std::optional<Statistics> final_statistics_ GUARDED_BY(close_mutex_);
  bool abandoned_ GUARDED_BY(release_mutex) = false;
};

// Whether `work` has ended in time. For closing, where a thread that is stuck must not hold up the
// caller for good. Without a thread to spare, it takes as long as it takes.
bool RunWithPatience(const std::function<void()>& work);

}  // namespace warmstone::internal
