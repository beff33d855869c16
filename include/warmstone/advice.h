// How much flash to buy, and for which tables: plain values, predicted from a sample of the
// workload. docs/sizing.md says how to use it, and has its measured errors.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warmstone {

// For each GiB, in any one currency.
struct Prices {
  double disk_per_gib = 0.02;
  double flash_per_gib = 0.1;
  double dram_per_gib = 4;
};

struct AdviceOptions {
  // Up to 64 sizes of at least 4 MiB. None means a ladder up to the size of the data.
  std::vector<uint64_t> flash_sizes_bytes{};
  // As in FlashOptions. 0 means the database's own setting, or else the default for each size.
  uint64_t index_memory_bytes = 0;
  Prices prices{};
};

// The sampled workload with a warm flash cache of one size. Compaction's reads are left out.
struct Forecast {
  uint64_t flash_bytes = 0;
  // The reads that Gets themselves make. 0 for an attached database, whose Gets cannot be seen.
  double disk_reads_per_get = 0;
  // Those for seeks and short ranges, in all the time that the sample covers.
  double cursor_disk_reads = 0;
  // Of what would go to the disk without flash, the share that still does: of both kinds of reads
  // above, of the second alone, and of the bytes that long scans read.
  double miss_ratio = 0;
  double cursor_miss_ratio = 0;
  double scan_miss_ratio = 0;
  // What is written to flash: because of one Get, and because of all reads, at the sampled pace.
  // Entries that follow a flush or a compaction to flash are left out.
  double flash_bytes_written_per_get = 0;
  double flash_bytes_written_per_second = 0;
  double drive_writes_per_day = 0;  // How often that rewrites `flash_bytes`.
  uint64_t index_bytes = 0;         // DRAM.
  double cost = 0;                  // Of the data on disk, this flash and its index.
  // The sample is too short to fill this much flash, or too thin to describe so little.
  bool uncertain = false;
};

enum class TableAction {
  kLeave,    // Change nothing.
  kKeep,     // Give it CachePolicy::kKeep.
  kExclude,  // Give it CachePolicy::kNone.
  // Move it to flash. That is then its only copy: never use a device that gets wiped.
  kPlace,
};

struct TableAdvice {
  std::string name;
  uint64_t bytes = 0;
  double read_share = 0;  // Of all that would be read from the disk without flash.
  double miss_ratio = 0;  // At the recommended size.
  TableAction action = TableAction::kLeave;
  std::string reason;  // A sentence for people.
};

struct Advice {
  // False if the sample is too small to trust. The first of `notes` then says why.
  bool reliable = false;
  std::vector<std::string> notes;  // Sentences for people.
  uint64_t gets = 0;               // In the stretch of the workload that the sample covers.
  double seconds = 0;              // Its length, while the database was open.
  uint64_t sampled_reads = 0;
  uint64_t data_bytes = 0;

  Forecast without_flash;
  std::vector<Forecast> forecasts;  // By size.
  // Where more flash stops paying. It need not be among `forecasts`, and its size is 0 if flash
  // would not help.
  Forecast recommended;
  double all_flash_cost = 0;  // Of the data on flash, with no disk.

  std::vector<TableAdvice> tables;  // The most read first.
};

}  // namespace warmstone
