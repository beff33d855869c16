#include "db/advisor/sample.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <chrono>
#include <cmath>
#include <span>
#include <utility>

#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr std::string_view kSampleMagic = "Warmstone sample\n";
constexpr uint64_t kSampleVersion = 2;

// A read that comes again this soon is a hit in any cache. Folding it into the first keeps one very
// hot key from crowding out the rest.
constexpr size_t kRepeatDistance = 16;
// Halving the rate must leave enough rows and blocks to stand for a small cache.
constexpr double kLeastNamesToThin = 4096;
constexpr double kLeastNamesToGoOn = 256;
constexpr std::chrono::milliseconds kLongestHistory = std::chrono::days(7);

// By linear counting, which is close for so few.
double CountNames(std::span<const SampledRead> reads) {
  constexpr size_t kBits = size_t{1} << 16;
  std::bitset<kBits> seen;
  for (const SampledRead& read : reads) seen.set(read.name % kBits);
  return kBits * std::log(kBits / (static_cast<double>(kBits - seen.count()) + 1));
}

void MergeStretchesInPairs(std::vector<Stretch>& stretches) {
  for (size_t i = 0; i < stretches.size(); i += 2) {
    Stretch pair = stretches[i];
    if (i + 1 < stretches.size()) {
      pair.read_count += stretches[i + 1].read_count;
      pair.totals += stretches[i + 1].totals;
    }
    stretches[i / 2] = pair;
  }
  stretches.resize((stretches.size() + 1) / 2);
}

void HalveRate(Sample& sample) {
  ++sample.level;
  const auto goes = [&](const SampledRead& read) { return read.level < sample.level; };
  auto next = sample.reads.begin();
  for (Stretch& stretch : sample.stretches) {
    const auto begin = std::exchange(next, next + static_cast<ptrdiff_t>(stretch.read_count));
    stretch.read_count -= static_cast<uint64_t>(std::count_if(begin, next, goes));
  }
  std::erase_if(sample.reads, goes);
  MergeStretchesInPairs(sample.stretches);
}

void ForgetOldestQuarter(Sample& sample) {
  uint64_t read_count = 0;
  auto kept = sample.stretches.begin();
  while (read_count < sample.reads.size() / 4) read_count += kept++->read_count;
  sample.stretches.erase(sample.stretches.begin(), kept);
  if (sample.stretches.empty()) sample.stretches.emplace_back();
  sample.reads.erase(sample.reads.begin(),
                     sample.reads.begin() + static_cast<ptrdiff_t>(read_count));
  for (SampledTable& table : sample.tables) table.compacted_bytes -= table.compacted_bytes / 4;
}

// A large cache takes a long history to fill, so history is given up last.
void MakeRoom(Sample& sample) {
  const double names = CountNames(sample.reads);
  ReadTotals totals;
  for (const Stretch& stretch : sample.stretches) totals += stretch.totals;
  const bool old = totals.milliseconds > static_cast<uint64_t>(kLongestHistory.count());
  if (names >= kLeastNamesToThin && !old && sample.level < kMaxSampleLevel) {
    HalveRate(sample);
  } else if (names >= kLeastNamesToGoOn || sample.level == 0) {
    ForgetOldestQuarter(sample);
  } else {
    // The workload has shrunk. The past has no reads for a higher rate, so it must go.
    sample.level = 0;
    sample.reads.clear();
    sample.stretches = {Stretch()};
  }
}

// Takes numbers off a ByteReader, and remembers whether all were within their limits.
class SampleParser {
 public:
  explicit SampleParser(std::string_view body) : reader_(body) {}

  bool Parse(Sample& sample) {
    sample.setup = {Count(), Below<bool>(2), Count(), UpTo(Admission::kSecondHit),
                    UpTo(ScanPolicy::kAlways)};
    sample.level = UpTo(kMaxSampleLevel);
    sample.tables.resize(UpTo(kMaxSampledTables));
    for (SampledTable& table : sample.tables) {
      table = {std::string(reader_.Bytes(UpTo(kMaxSampledNameBytes))), Count(), Count(), Count(),
               Count()};
    }
    uint64_t read_count = 0;
    sample.stretches.resize(UpTo(kMaxStretches));
    for (Stretch& stretch : sample.stretches) {
      stretch = {UpTo(kMaxSampledReads),
                 {Count(), Count(), Count(), Count(), Count(), Count(), Count()}};
      read_count += stretch.read_count;
    }
    if (read_count > std::min(kMaxSampledReads, reader_.rest().size())) return false;
    sample.reads.resize(read_count);
    for (SampledRead& read : sample.reads) {
      read = {reader_.Fixed<uint32_t>(),
              Below<SizeCode>(1 << kSizeCodeBits),
              Below<uint16_t>(sample.tables.size()),
              UpTo(ReadKind::kScanExtent),
              Below<uint8_t>(65),
              reader_.Fixed<uint8_t>(),
              reader_.Fixed<uint8_t>()};
      sound_ = sound_ && read.level >= sample.level;
    }
    return sound_ && reader_.ok() && reader_.rest().empty() && !sample.tables.empty() &&
           !sample.stretches.empty();
  }

 private:
  template <typename Number>
  Number Below(uint64_t limit) {
    const uint64_t number = reader_.Varint();
    sound_ = sound_ && number < limit;
    return static_cast<Number>(number < limit ? number : 0);
  }
  template <typename Number>
  Number UpTo(Number most) {
    return Below<Number>(static_cast<uint64_t>(most) + 1);
  }
  uint64_t Count() { return reader_.Varint(); }

  ByteReader reader_;
  bool sound_ = true;
};

}  // namespace

ReadTotals& ReadTotals::operator+=(const ReadTotals& other) {
  return *this = {gets + other.gets,
                  block_reads + other.block_reads,
                  flash_rows + other.flash_rows,
                  scan_bytes + other.scan_bytes,
                  milliseconds + other.milliseconds,
                  cursor_block_reads + other.cursor_block_reads,
                  cold_starts + other.cold_starts};
}

ReadTotals ReadTotals::operator-(const ReadTotals& other) const {
  const auto less = [](uint64_t a, uint64_t b) { return a - std::min(a, b); };
  return {less(gets, other.gets),
          less(block_reads, other.block_reads),
          less(flash_rows, other.flash_rows),
          less(scan_bytes, other.scan_bytes),
          less(milliseconds, other.milliseconds),
          less(cursor_block_reads, other.cursor_block_reads),
          less(cold_starts, other.cold_starts)};
}

void Sample::Add(const SampledRead& read) {
  for (SampledRead& recent : std::span(reads).last(std::min(reads.size(), kRepeatDistance))) {
    if (recent.name != read.name || recent.kind != read.kind) continue;
    if (recent.repeats < UINT8_MAX) ++recent.repeats;
    return;
  }
  while (reads.size() >= kMaxSampledReads) MakeRoom(*this);
  if (read.level < level) return;
  if (stretches.size() >= kMaxStretches) MergeStretchesInPairs(stretches);
  if (reads.size() == reads.capacity()) reads.reserve(std::bit_ceil(reads.size() + 1));
  reads.push_back(read);
  ++stretches.back().read_count;
}

std::string EncodeSample(const Sample& sample) {
  std::string out(kSampleMagic);
  const auto append = [&out](auto... numbers) {
    (AppendVarint(out, static_cast<uint64_t>(numbers)), ...);
  };
  const SampledSetup& setup = sample.setup;
  append(kSampleVersion, setup.dram_bytes, setup.caches_rows, setup.index_memory_bytes,
         setup.admission, setup.scans, sample.level, sample.tables.size());
  for (const SampledTable& table : sample.tables) {
    AppendSized(out, table.name);
    append(table.row_bytes, table.compressed_row_bytes, table.compacted_bytes,
           table.compressed_rows);
  }
  append(sample.stretches.size());
  for (const auto& [read_count, totals] : sample.stretches) {
    append(read_count, totals.gets, totals.block_reads, totals.flash_rows, totals.scan_bytes,
           totals.milliseconds, totals.cursor_block_reads, totals.cold_starts);
  }
  for (const SampledRead& read : sample.reads) {
    AppendFixed(out, read.name);
    append(read.size, read.table, read.kind, read.level);
    AppendFixed(out, read.cost);
    AppendFixed(out, read.repeats);
  }
  AppendFixed(out, Hash64(out));
  return out;
}

Result<Sample> DecodeSample(std::string_view bytes) {
  const Status damaged(StatusCode::kCorruption, "the saved sample is damaged");
  if (!bytes.starts_with(kSampleMagic)) return damaged;
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  if (LoadFixed<uint64_t>(bytes.data() + checked.size()) != Hash64(checked)) return damaged;
  ByteReader reader(checked);
  reader.Bytes(kSampleMagic.size());
  if (const uint64_t version = reader.Varint(); version != kSampleVersion) {
    return Status(StatusCode::kNotSupported,
                  "the saved sample is of version " + std::to_string(version));
  }
  Sample sample;
  if (!SampleParser(reader.rest()).Parse(sample)) return damaged;
  return sample;
}

}  // namespace warmstone
