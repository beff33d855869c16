#pragma once

#include "bench/flags/command_line.h"
#include "cli/flash_flags.h"

namespace warmstone {

// Flags that have to be read further before they are part of a Command.
struct RawFlags {
  std::string benchmarks;
  std::string data_device = "real";
  std::string flash_device = "real";
  std::string wal_device;
  std::string temp_device = "real";
  std::string placed_tables;
  std::string placed_dir;
  std::string placed_device;
  std::string backup_dir;
  std::string backup_device = "real";
  FlashFlags flash;
  std::string compare;
  std::string sweep;
  std::string experiment;
  bool quick = false;
  int64_t part = 0;
};

// Every flag of warmstone_bench, bound to a variable that holds its default.
struct FlagTable {
  FlagTable();

  // Call it before parsing.
  std::string Help() const;
  std::vector<Step> AllSteps() const;

  Command command;
  RawFlags raw;
  FlagSet flags;
  std::vector<std::shared_ptr<Family>> families;
  std::vector<FlagTraits> traits;
};

}  // namespace warmstone
