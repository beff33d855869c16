#pragma once

#include <string>
#include <utility>

#include "db/store/backup/inventory.h"
#include "db/store/integrity/survey.h"

namespace warmstone {

// A finished backup, whose table and blob files a later one can share. It tells which are the same
// from the two MANIFESTs and their times, and reads none of them. It borrows the directory's file
// system.
class EarlierBackup {
 public:
  // Fails as ReadInventory(), and with kCorruption if its MANIFEST is damaged.
  static Result<EarlierBackup> Read(const Directory& directory);

  // Links into `target` the surveyed files that this backup has, and returns their entries.
  // It passes over any that has been changed or deleted since, or is more open than `target`'s
  // LOCK. Fails with kInvalidArgument if `target` is on another file system.
  Result<Inventory> ShareWith(const Directory& target, const Survey& survey) const;

 private:
  EarlierBackup(Directory directory, Inventory inventory, Manifest manifest)
      : directory_(std::move(directory)),
        inventory_(std::move(inventory)),
        manifest_(std::move(manifest)) {}

  Directory directory_;
  Inventory inventory_;
  Manifest manifest_;
};

}  // namespace warmstone
