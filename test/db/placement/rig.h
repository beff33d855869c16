// A store with a table to place, and ways to see where its files are.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/failing_disk.h"

namespace warmstone {

struct PlacementRig {
  explicit PlacementRig(DiskFault fault = DiskFault::kAnyError);

  Status TryToOpen();
  // Also after a close. Finds `orders` again, if it exists.
  void Open();
  void Close();
  // Opens, and creates `orders` in `directory` with three table files and some rows in the log.
  void Start(const std::string& directory);
  // Changes every third row of `orders`, and one of the default table.
  void Write();
  void WriteFile();
  // That `other` holds all that was written.
  void CheckRows(const Store& other) const;

  ScratchDirectory scratch;
  const std::string root;  // The same, without links.
  const std::string path = root + "/db";
  const std::string near = root + "/near";
  const std::string far = root + "/far away";
  const std::shared_ptr<FailingDisk> disk;
  StoreEnvironment environment{.file_system = disk};
  Options options{.dram_cache_bytes = 0,
                  .rocksdb_options = "disable_auto_compactions=true;max_file_opening_threads=1"};
  Rows rows;
  int writes = 0;
  Table orders;
  std::optional<Store> store;
};

// Real files, not links, anywhere under a directory, which may be missing.
int CountFiles(const std::string& directory, const std::string& extension = "");
// Files under `directory` that this process has open, deleted ones too.
int CountOpenFiles(const std::string& directory, const std::string& extension);
// That the files under `directories` are exactly those to which the store in `path` has links.
void CheckNoOrphans(const std::string& path, const std::vector<std::string>& directories);

}  // namespace warmstone
