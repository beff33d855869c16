// A store beside a map that says what it must hold.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/store/core/store_environment.h"
#include "test/stress/records.h"
#include "test/support/copy_directory.h"
#include "test/support/fault_device.h"
#include "test/support/scratch_directory.h"
#include "test/support/skipping_clock.h"
#include "test/support/volatile_file_system.h"

namespace warmstone {

// The versions that each key may have. There are several after a write that failed, and 0 is for
// an absent key.
using Expected = std::map<int, std::set<stress::Ticket>>;

// DRAM is tiny, so that reads reach flash. A call returns what the store did, and throws on a wrong
// answer. One thread at a time, but not only the test's.
class CheckedStore {
 public:
  // Nothing is open yet.
  explicit CheckedStore(FlashMode mode, int key_count = 200);

  Status Open();
  Status Close();
  Status Reopen();

  Status Put(int key, Durability durability = Durability::kBuffered);
  Status DeleteRange(int begin, int end);
  Status Delete(int key);
  // Gives every key a new value, in a table file.
  Status Fill();
  // Gives the keys in [begin, end) new values, by a bulk load.
  Status Load(int begin, int end);

  Status Get(int key, const ReadOptions& read_options = {});
  // In an order that is no scan.
  Status GetAll(const ReadOptions& read_options = {});
  Status MultiGetAll(const ReadOptions& read_options = {});
  Status Scan();
  // All three ways, which must agree even where several versions are allowed.
  Status CheckAll();

  // Opens, fills, reads, and opens again. Throws unless flash then serves the reads.
  void Warm();
  // Takes over the files and expectations of a store that is closed, or idle as if killed.
  void CopyFrom(const CheckedStore& other);

  std::string path() const { return scratch / "db"; }
  std::string flash_path() const { return options.flash.devices.at(0).path; }
  std::string flash_file() const;
  FlashStatistics flash_statistics() const { return store->GetStatistics().flash; }
  // Warmstone's warnings and errors.
  std::vector<std::string> complaints() const;

  const int keys;
  ScratchDirectory scratch;
  const std::shared_ptr<VolatileFileSystem> disk;
  SkippingClock clock;
  FaultPlan flash_faults;
  Options options;
  StoreEnvironment environment;
  stress::Values values{.database = 1, .usual_bytes = 300};
  stress::Ticket last_version = 0;
  Expected expected;

 private:
  Status Record(int begin, int end, stress::Ticket version, Status outcome);
  Status Check(int key, const Result<std::string>& answer);

  mutable std::mutex mutex_;
  std::vector<std::string> complaints_;
  // While CheckAll() runs, the first answer for each key.
  std::optional<std::map<int, stress::Ticket>> first_answers_;

 public:
  // Last, because it uses the others until it has closed.
  std::optional<Store> store;
};

// Throws unless `status` is OK.
void Must(const Status& status);

}  // namespace warmstone
