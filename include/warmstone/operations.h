// What goes into and comes out of the long operations, such as warming and backup: plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

// Called often, on the caller's thread, with done_bytes <= total_bytes. The total can change as
// compaction replaces files. Returning false cancels the work. It may use the store, but must
// neither close it nor throw.
using ProgressFunction = std::function<bool(uint64_t done_bytes, uint64_t total_bytes)>;

// Without bounds, all keys.
struct KeyRange {
  std::optional<std::string> lower_bound{};  // Inclusive.
  std::optional<std::string> upper_bound{};  // Exclusive.
};

struct WarmOptions {
  std::optional<std::string> lower_bound{};  // Inclusive.
  std::optional<std::string> upper_bound{};  // Exclusive.
  ProgressFunction progress{};
};

struct WarmResult {
  // Whether all of the range is on flash. If not, it was cancelled, or flash could not take it all.
  bool complete() const { return !cancelled && warmed_bytes == total_bytes; }

  uint64_t total_bytes = 0;   // What reads of the range need of the table's files, as stored.
  uint64_t warmed_bytes = 0;  // The part of that on flash now, whether or not it was before.
  bool cancelled = false;
};

struct BackupOptions {
  // An earlier backup of the store, on the same file system. The files that it has already are
  // shared with it by hard links, and not read. Each backup is whole without the other.
  std::string since{};
  // The most that it reads of the store. 0 means unlimited.
  uint64_t bytes_per_second = 0;
  // Of what is copied, which leaves out the shared files.
  ProgressFunction progress{};
};

// What an erase has cost. All 0 if no file held the range any more.
struct EraseResult {
  uint64_t table_file_bytes = 0;  // Of the table files that held the range, and have been replaced.
  // The blob files that held values of the range among others, and have been written again.
  uint64_t blob_files = 0;
  uint64_t blob_file_bytes = 0;
};

struct DamagedFile {
  std::string table;  // Empty for a file that is no one table's, such as a log.
  std::string path;
  Status problem;  // kNotFound if it is missing, and otherwise mostly kCorruption or kIoError.
};

struct CheckResult {
  bool sound() const { return !cancelled && damaged.empty(); }

  uint64_t files = 0;  // The table files, or all of a backup's, and any other that is damaged.
  uint64_t bytes = 0;  // Their size.
  std::vector<DamagedFile> damaged;
  bool cancelled = false;
};

// What one piece of damage has cost.
struct Loss {
  std::string path{};   // Of the damaged or missing file.
  Status problem{};     // What was wrong with it.
  std::string table{};  // Empty if it may concern any.
  std::string what{};   // For people.
  // Where these are known, no key outside them is affected. Both are inclusive.
  std::optional<std::string> first_key{};
  std::optional<std::string> last_key{};
};

struct RepairResult {
  std::vector<Loss> losses;  // Empty if the store was sound, and then nothing has changed.
  // Holds the damaged files as they were, and the losses in the file REPORT. Delete it at will.
  std::string kept_directory;
};

}  // namespace warmstone
