// The sampler and the model, on made-up reads whose right answers are known.
#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "db/advisor/advise.h"
#include "db/advisor/sampler.h"
#include "test/support/catch.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

constexpr uint64_t kModelBlockBytes = 4096;
constexpr uint64_t kModelRowsPerBlock = 40;

// Every read is a Get.
struct Workbench {
  explicit Workbench(const SampledSetup& setup = {}, Sample earlier = {})
      : sampler(setup,
                {[this] { return gets.load(); }, [](uint32_t id) { return std::to_string(id); }}) {
    sampler.Resume(std::move(earlier));
  }

  void Read(const std::string& table, uint64_t block, size_t bytes = kModelBlockBytes) {
    ++gets;
    sampler.NoteBlock(table, Mix64(Hash64(table, TestSeed()) + block), bytes);
  }
  void ReadEvenly(const std::string& table, uint64_t blocks, int count) {
    for (int i = 0; i < count; ++i) Read(table, random() % blocks);
  }
  // Of 100 bytes that do not compress, unless a `value` is given.
  void GetRow(uint32_t table_id, uint64_t row, std::string value = {}) {
    for (uint64_t word = row * 13; value.size() < 100; ++word) AppendFixed(value, Mix64(word));
    const std::string key = std::to_string(row);
    RowFetch fetch(&sampler);
    Read(std::to_string(table_id), row / kModelRowsPerBlock);
    fetch.Found({table_id, key}, value);
  }
  Advice Advise(const std::vector<TableFacts>& tables, const AdviceOptions& options = {}) {
    return Unwrap(AdviseFrom(sampler.Copy(), tables, options));
  }

  std::mt19937_64 random{TestSeed()};
  std::atomic<uint64_t> gets = 0;
  Sampler sampler;
};

TableFacts OfBlocks(std::string name, uint64_t blocks) {
  return {std::move(name), blocks * kModelBlockBytes};
}

// The more reads, the fewer keys are sampled, and their number is the noise in a forecast.
Approx Near(double expected) { return Approx(expected).margin(0.05); }

TEST_CASE("even reads miss by the share of the data that is not cached") {
  Workbench bench;
  bench.ReadEvenly("t", 65536, 500'000);
  const Advice advice =
      bench.Advise({OfBlocks("t", 65536)}, {{64 * kMiB, 32 * kMiB, 192 * kMiB, kGiB}});
  CHECK(advice.reliable);
  CHECK(advice.gets == 500'000);
  CHECK(advice.sampled_reads <= kMaxSampledReads);
  CHECK(advice.without_flash.disk_reads_per_get == 1);
  REQUIRE(advice.forecasts.size() == 4);
  for (const Forecast& forecast : advice.forecasts) {
    CAPTURE(forecast.flash_bytes, forecast.disk_reads_per_get);
    const double cached = std::min(static_cast<double>(forecast.flash_bytes) / (260 * kMiB), 1.0);
    CHECK(forecast.disk_reads_per_get == Near(1 - cached));
    CHECK(!forecast.uncertain);
  }
  CHECK(advice.recommended.flash_bytes >= 256 * kMiB);
  CHECK(advice.all_flash_cost == 0.25 * Prices().flash_per_gib);
}

TEST_CASE("a size that the reads would not have filled is a guess") {
  Workbench bench;
  bench.ReadEvenly("t", 262144, 60'000);
  const Advice advice = bench.Advise({OfBlocks("t", 262144)}, {{32 * kMiB, 512 * kMiB}});
  CHECK(!advice.reliable);
  CHECK(!advice.forecasts[0].uncertain);
  CHECK(advice.forecasts[1].uncertain);
  CHECK(advice.forecasts[1].miss_ratio > 0.35);
  CHECK(advice.forecasts[1].miss_ratio < 0.6);
}

TEST_CASE("the tables' misses add up to the total, even where that is extrapolated") {
  Workbench bench;
  for (int i = 0; i < 1000; ++i) {
    bench.ReadEvenly("t", 16384, 19);
    bench.ReadEvenly("uncached", 100, 1);
  }
  std::vector<TableFacts> tables = {OfBlocks("t", 16384), OfBlocks("uncached", 100)};
  tables[1].policy = CachePolicy::kNone;
  const Advice advice = bench.Advise(tables);
  REQUIRE(advice.recommended.uncertain);
  double missed = 0;
  for (const TableAdvice& table : advice.tables) missed += table.read_share * table.miss_ratio;
  CHECK(missed == Approx(advice.recommended.miss_ratio));
  CHECK(advice.tables.at(1).miss_ratio == Near(1));
}

TEST_CASE("a very hot key neither floods the sample nor skews it") {
  Workbench bench;
  for (int i = 0; i < 400'000; ++i) {
    bench.ReadEvenly("t", 32768, 1);
    ++bench.gets;
    bench.sampler.NoteBlock("t", 1, kModelBlockBytes);  // A hash that every rate takes.
  }
  const Advice advice = bench.Advise({OfBlocks("t", 32768)}, {{64 * kMiB}});
  CHECK(advice.gets == 800'000);
  CHECK(advice.forecasts[0].disk_reads_per_get == Near(0.25));
}

TEST_CASE("the sample follows a workload that shrinks") {
  Workbench bench;
  bench.ReadEvenly("t", 1 << 30, 1'000'000);
  const uint8_t level = bench.sampler.Copy().level;
  CHECK(level >= 3);
  Sample sample = bench.sampler.Copy();
  for (uint32_t i = 0; i < 16 * kMaxSampledReads && sample.level > 0; ++i) {
    sample.Add({.name = i % 100, .level = 64});
    if (i % 256 == 0 && sample.stretches.size() < kMaxStretches) sample.stretches.emplace_back();
  }
  CHECK(sample.level == 0);
  CHECK(DecodeSample(EncodeSample(sample)).ok());
}

TEST_CASE("a full sample of a small hot set rests until it is next copied") {
  Workbench bench;
  const std::vector<TableFacts> tables = {OfBlocks("t", 2048)};
  bench.ReadEvenly("t", 2048, 500'000);
  const Advice rested = bench.Advise(tables, {{4 * kMiB}});
  CHECK(rested.gets < kMaxSampledReads);
  CHECK(rested.forecasts[0].disk_reads_per_get == Near(0.53));
  bench.ReadEvenly("t", 2048, 1000);
  const Advice resumed = bench.Advise(tables);
  CHECK(resumed.gets == rested.gets + 1000);
  CHECK(resumed.sampled_reads > rested.sampled_reads + 900);
}

TEST_CASE("the index's memory can limit the cache") {
  Workbench bench;
  for (int i = 0; i < 500'000; ++i) bench.Read("t", bench.random() % 60'000, 256);
  const std::vector<TableFacts> tables = {{"t", uint64_t{60'000} * 256}};
  CHECK(bench.Advise(tables, {{32 * kMiB}}).forecasts[0].miss_ratio == Near(0));
  const Forecast bound = bench.Advise(tables, {{32 * kMiB}, 256 * kKiB}).forecasts[0];
  // An eighth of it is for admission and an eighth of the rest stays free: 7,700 blocks of 26
  // bytes.
  CHECK(bound.miss_ratio == Near(0.85));
  CHECK(bound.index_bytes <= 256 * kKiB);
}

TEST_CASE("each table is cached as rows or as blocks, whichever suits it") {
  Workbench bench({.caches_rows = true});
  for (uint64_t i = 0; i < 60'000; ++i) {
    bench.GetRow(1, bench.random() % 4000 * kModelRowsPerBlock);  // 16 MiB as blocks.
    bench.GetRow(2, i / 10'000 * 8000 + bench.random() % 8000);   // A window that moves on.
  }
  const Advice advice = bench.Advise({OfBlocks("1", 4000), OfBlocks("2", 4000)}, {{4 * kMiB}});
  // Rows alone would miss over half of the window's Gets, and blocks alone most of the others.
  CHECK(advice.forecasts[0].disk_reads_per_get < 0.25 * 2 / 3);
  for (const std::string& note : advice.notes) CHECK(note.find("mode") == std::string::npos);
}

TEST_CASE("rows are sized as a dictionary would leave them") {
  Workbench bench({.caches_rows = true});
  std::string shared;
  while (shared.size() < 400) AppendFixed(shared, bench.random());
  for (uint64_t row = 0; row < 300; ++row) bench.GetRow(1, row, shared + std::to_string(row));
  const SampledTable table = bench.sampler.Copy().tables.at(1);
  CHECK(table.row_bytes > 256 * 400);
  CHECK(table.compressed_row_bytes < table.row_bytes / 8);
}

TEST_CASE("cursors are not charged to Gets, even if they come later") {
  Workbench bench;
  bench.ReadEvenly("t", 500, 20'000);
  for (uint64_t i = 0; i < 60'000; ++i) {
    bench.sampler.NoteBlock("t", Mix64(i), kModelBlockBytes, /*for_cursor=*/true);
  }
  const Advice advice = bench.Advise({OfBlocks("t", 60'500)}, {{4 * kMiB}});
  CHECK(advice.without_flash.disk_reads_per_get == Near(1));
  CHECK(advice.without_flash.cursor_disk_reads == 60'000);
  CHECK(advice.forecasts[0].disk_reads_per_get == Near(0));
  CHECK(advice.forecasts[0].cursor_miss_ratio == Near(1));
  CHECK(advice.forecasts[0].miss_ratio == Near(0.75));
}

TEST_CASE("flash writes are what is admitted, at the sampled pace") {
  Workbench bench({.admission = Admission::kAll});
  bench.ReadEvenly("t", 1 << 30, 20'000);
  Sample sample = bench.sampler.Copy();
  for (Stretch& stretch : sample.stretches) stretch.totals.milliseconds = stretch.totals.gets;
  const std::vector<TableFacts> tables = {OfBlocks("t", 1 << 30)};
  const Forecast forecast = Unwrap(AdviseFrom(sample, tables, {{4 * kMiB}})).forecasts[0];
  CHECK(forecast.flash_bytes_written_per_get / kModelBlockBytes == Near(1));
  CHECK(forecast.flash_bytes_written_per_second / kModelBlockBytes / 1000 == Near(1));
  CHECK(forecast.drive_writes_per_day * 1024 / 1000 / 86'400 == Near(1));
}

TEST_CASE("DRAM that short processes never fill takes no flash") {
  Sample sample;
  for (int process = 0; process < 20; ++process) {
    Workbench bench({.dram_bytes = kGiB, .caches_rows = true}, std::move(sample));
    for (int i = 0; i < 3000; ++i) bench.GetRow(1, bench.random() % 8000 * kModelRowsPerBlock);
    sample = bench.sampler.Copy();
  }
  const std::vector<TableFacts> tables = {OfBlocks("1", 8000)};
  CHECK(Unwrap(AdviseFrom(sample, tables, {{4 * kMiB}})).forecasts[0].miss_ratio == Near(0));
}

TEST_CASE("more flash is never said to miss more") {
  Workbench bench;
  for (int i = 0; i < 20'000; ++i) bench.ReadEvenly("t", uint64_t{64} << (i % 14), 1);
  AdviceOptions options;
  for (uint64_t mib = 4; mib < 68; mib += 2) options.flash_sizes_bytes.push_back(mib * kMiB);
  CHECK(std::ranges::is_sorted(bench.Advise({OfBlocks("t", 1 << 19)}, options).forecasts,
                               std::greater(), &Forecast::miss_ratio));
}

TEST_CASE("a scan is cached only if it fits") {
  Workbench bench;
  for (uint64_t i = 0; i < 20'000; ++i)
    bench.sampler.NoteScanExtent("t", Mix64(i % 1024), 28 * kKiB);
  const Advice advice = bench.Advise({{"t", 28 * kMiB}}, {{16 * kMiB, 64 * kMiB}});
  CHECK(advice.forecasts[0].scan_miss_ratio == 1);
  CHECK(advice.forecasts[1].scan_miss_ratio == 0);
  CHECK(advice.recommended.scan_miss_ratio == 0);
}

TEST_CASE("tables are advised by their reads, their size and their rewriting") {
  Workbench bench({.admission = Admission::kAll});
  // The sample holds them all, so no table's share depends on which of its few blocks are drawn.
  for (int i = 0; i < 13'000; ++i) {
    bench.ReadEvenly("small", 500, 4);
    bench.ReadEvenly("churning", 500, 3);
    bench.ReadEvenly("skewed", 2000, 2);
    bench.ReadEvenly("archive", 1 << 22, 1);
  }
  bench.sampler.NoteCompacted("churning", 20 * kMiB);
  std::vector<TableFacts> tables = {OfBlocks("small", 500), OfBlocks("churning", 500),
                                    OfBlocks("skewed", 100'000), OfBlocks("archive", 1 << 22)};
  const Advice advice = bench.Advise(tables);
  REQUIRE(advice.tables.size() == 4);
  std::map<std::string, TableAdvice> by_name;
  for (const TableAdvice& table : advice.tables) by_name[table.name] = table;
  CHECK(by_name["small"].action == TableAction::kKeep);
  CHECK(by_name["churning"].action == TableAction::kPlace);
  CHECK(by_name["churning"].reason.find("only copy") != std::string::npos);
  CHECK(by_name["skewed"].action == TableAction::kLeave);
  CHECK(by_name["archive"].action == TableAction::kExclude);

  // The forecasts follow the tables' present settings.
  tables[0].policy = CachePolicy::kNone;
  CHECK(bench.Advise(tables, {{64 * kMiB}}).forecasts[0].miss_ratio > 0.35);
  tables[0].placed = true;
  CHECK(bench.Advise(tables).without_flash.disk_reads_per_get < 0.75);
}

TEST_CASE("no policy is advised that would add to the disk's work") {
  Workbench bench({.admission = Admission::kAll});
  for (int i = 0; i < 8000; ++i) {
    bench.ReadEvenly("small", 20, 5);
    // It misses nine times in ten, but the tenth is still worth having.
    bench.ReadEvenly("archive", 40, 1);
    bench.ReadEvenly("archive", 1 << 22, 8);
  }
  const Advice advice = bench.Advise({OfBlocks("small", 20), OfBlocks("archive", 1 << 22)});
  REQUIRE(advice.reliable);
  const TableAdvice& archive = advice.tables.at(0);
  CHECK(archive.name == "archive");
  CHECK(archive.miss_ratio > 0.85);
  CHECK(archive.action == TableAction::kLeave);
}

TEST_CASE("a sample outlasts a restart, and a short one with other settings") {
  Workbench first({.dram_bytes = kMiB});
  first.ReadEvenly("t", 1 << 20, 20'000);
  const std::string saved = EncodeSample(first.sampler.Copy());
  CHECK(EncodeSample(Unwrap(DecodeSample(saved))) == saved);
  const std::vector<TableFacts> tables = {OfBlocks("t", 1 << 20)};

  Workbench same({.dram_bytes = kMiB}, Unwrap(DecodeSample(saved)));
  same.ReadEvenly("t", 1 << 20, 100);
  CHECK(same.Advise(tables).gets == 20'100);

  Workbench other({.dram_bytes = kGiB}, Unwrap(DecodeSample(saved)));
  other.ReadEvenly("t", 1 << 20, 100);
  CHECK(EncodeSample(other.sampler.Copy()) == saved);
  other.ReadEvenly("t", 1 << 20, 9'900);
  CHECK(other.Advise(tables).gets == 10'000);

  std::string damaged = saved;
  damaged[damaged.size() / 2] ^= 1;
  CHECK(DecodeSample(damaged).status().code() == StatusCode::kCorruption);
  CHECK(DecodeSample(saved.substr(0, 20)).status().code() == StatusCode::kCorruption);
}

TEST_CASE("too few reads and bad options are said to be so") {
  Workbench bench;
  for (const int count : {0, 1, 100}) {
    bench.ReadEvenly("t", 1000, count);
    const Advice advice = bench.Advise({OfBlocks("t", 1000)});
    CHECK(!advice.reliable);
    CHECK(advice.notes.at(0).find("too small") != std::string::npos);
  }
  for (const AdviceOptions& options :
       {AdviceOptions{{kMiB}}, AdviceOptions{{UINT64_MAX}}, AdviceOptions{{}, 1},
        AdviceOptions{std::vector<uint64_t>(65, kGiB)}, AdviceOptions{.prices = {-1}},
        AdviceOptions{.prices = {1, NAN}}}) {
    CHECK(AdviseFrom({}, {}, options).status().code() == StatusCode::kInvalidArgument);
  }
}

TEST_CASE("the blocks that other threads read for a multi-get are the cost of its rows") {
  Workbench bench;
  constexpr uint64_t kRows = 4;
  {
    RowFetch fetch(&bench.sampler);
    std::vector<std::jthread> helpers;
    helpers.reserve(kRows);
    for (uint64_t row = 0; row < kRows; ++row) {
      helpers.emplace_back([&bench, row, caller = ThisThreadReads().caller] {
        const ScopedValue helping(ThisThreadReads().caller, caller);
        bench.Read("t", row);
      });
    }
    helpers.clear();
    for (uint64_t row = 0; row < kRows; ++row) {
      const std::string key = std::to_string(row);
      fetch.Found({0, key}, key);
    }
  }
  const Sample sample = bench.sampler.Copy();
  CHECK(sample.reads.size() == 2 * kRows);
  for (const SampledRead& read : sample.reads) {
    CHECK(read.kind != ReadKind::kBlock);
    CHECK(read.cost == SampledRead::kCostOfOneRead);
  }
}

TEST_CASE("many threads and endless tables leave a sound sample") {
  Workbench bench;
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (uint64_t thread = 0; thread < 3; ++thread) {
    threads.emplace_back([&bench, thread] {
      for (uint64_t i = 0; i < 60'000; ++i) {
        const std::string key = std::to_string(i * 3 + thread);
        RowFetch fetch(&bench.sampler);
        bench.Read("t" + std::to_string(i / 20), i);
        fetch.Found({0, key}, key);
        if (i % 20'000 == 0) bench.sampler.Copy();
      }
    });
  }
  threads.clear();
  const Sample sample = Unwrap(DecodeSample(EncodeSample(bench.sampler.Copy())));
  CHECK(sample.level > 0);
  CHECK(sample.tables.size() == kMaxSampledTables);
  CHECK(bench.Advise({}).gets == 180'000);
}

}  // namespace
}  // namespace warmstone
