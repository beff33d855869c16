// A database's OPTIONS file, and the things in it that decide whether we read it correctly.
// RocksDB's own loader is of no use here: it stops at options of other versions, and drops the name
// of an object that it cannot make.
#pragma once

#include <rocksdb/options.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "db/store/metadata/directory.h"
#include "warmstone/status.h"

namespace warmstone {

struct StoredOptions {
  using Section = std::map<std::string, std::string>;

  struct Family {
    // The record of an object, such as "comparator". Empty if the table has none.
    std::string_view Object(const std::string& option) const;

    Section options;
    Section table_options;
  };

  std::string path;  // Of the file.
  std::string wal_dir;
  Section db_options;
  std::map<std::string, Family> families;
  bool whole = false;  // False if the file is missing, or has been cut short.
};

// The name in the heading of a section; empty unless that is one of a table's.
std::string TableOfHeading(std::string_view heading);

// Its name; empty if there is none.
Result<std::string> NewestOptionsFile(const Directory& directory);
// From the newest OPTIONS file; empty if there is none.
Result<StoredOptions> ReadStoredOptions(const Directory& directory);

// The name of an object, such as a merge operator, from its record.
std::string_view ObjectName(std::string_view object);

// By table.
using MergeOperators = std::map<std::string, std::shared_ptr<rocksdb::MergeOperator>>;

}  // namespace warmstone
