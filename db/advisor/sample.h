// A bounded record of the reads that DRAM could not serve. docs/internals/advisor.md has the stored
// form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cache/format/region_format.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

inline constexpr size_t kMaxSampledReads = size_t{1} << 17;
inline constexpr size_t kMaxSampledTables = 2048;
inline constexpr size_t kMaxStretches = 1024;
inline constexpr size_t kMaxSampledNameBytes = 256;
inline constexpr uint8_t kMaxSampleLevel = 40;
// With fewer, a sample is not to be trusted.
inline constexpr size_t kEnoughSampledReads = 8192;

enum class ReadKind : uint8_t {
  kRow,
  kBlockOfRow,  // Read to fetch a row, so it would not be if the row were on flash.
  kBlock,
  kBlockOfCursor,  // For a seek or a short range.
  kScanExtent,
};

struct SampledRead {
  static constexpr int kCostOfOneRead = 16;
  static constexpr uint8_t kUnknownCost = 255;  // Flash served the row.

  uint32_t name = 0;   // Some bits of a hash of the row's key or of the block's place.
  SizeCode size = 0;   // Of a row, before compression.
  uint16_t table = 0;  // An index into Sample::tables.
  ReadKind kind = ReadKind::kBlock;
  uint8_t level = 0;              // The hash's leading zeros.
  uint8_t cost = kCostOfOneRead;  // The reads of table files that it took.
  uint8_t repeats = 0;            // How often it came again at once.
};

struct SampledTable {
  std::string name;  // Empty if it is not known whose a block is.
  // Of the few rows that were compressed to find out, before and after.
  uint64_t row_bytes = 0;
  uint64_t compressed_row_bytes = 0;
  uint64_t compacted_bytes = 0;  // Read by compactions. It fades as the sample moves on.
  uint64_t compressed_rows = 0;
};

// Exact counts, sampled or not.
struct ReadTotals {
  ReadTotals& operator+=(const ReadTotals& other);
  ReadTotals operator-(const ReadTotals& other) const;

  uint64_t gets = 0;
  uint64_t block_reads = 0;  // From flash or the disk, and not for cursors.
  uint64_t flash_rows = 0;
  uint64_t scan_bytes = 0;
  uint64_t milliseconds = 0;
  uint64_t cursor_block_reads = 0;
  uint64_t cold_starts = 0;  // Of processes that have read something.
};

// A run of Sample::reads, and all that happened meanwhile.
struct Stretch {
  uint64_t read_count = 0;
  ReadTotals totals;
};

// What of a database's settings a forecast depends on.
struct SampledSetup {
  uint64_t dram_bytes = 0;  // 0 if it is not known.
  bool caches_rows = false;
  uint64_t index_memory_bytes = 0;
  Admission admission = Admission::kAuto;
  ScanPolicy scans = ScanPolicy::kAuto;
};

// Holds, in order, every read whose hash has at least `level` leading zeros: all the reads of one
// row or block in 2^level.
struct Sample {
  // `read` has that level. The sample may then rise to a higher one, or forget its oldest reads.
  void Add(const SampledRead& read);

  SampledSetup setup;
  uint8_t level = 0;
  std::vector<SampledTable> tables{1};  // The first has no name.
  std::vector<SampledRead> reads;
  std::vector<Stretch> stretches{1};  // Never empty. Their counts add up to reads.size().
};

std::string EncodeSample(const Sample& sample);
// Fails with kCorruption, or with kNotSupported for another version.
Result<Sample> DecodeSample(std::string_view bytes);

}  // namespace warmstone
