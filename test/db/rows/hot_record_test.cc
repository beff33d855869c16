// The parts of a refill that need no database.

#include <random>

#include "cache/format/region_format.h"
#include "db/refill/hot_rows.h"
#include "db/rows/cache/write_watch.h"
#include "test/support/catch.h"
#include "test/support/seed.h"
#include "util/hash.h"

namespace warmstone {
namespace {

TEST_CASE("a set of short hashes has all of its own, and few others") {
  std::mt19937_64 random(TestSeed());
  const int precision = GENERATE(5, ShortHashSet::kMostPrecision);
  std::vector<uint32_t> hashes(GENERATE(size_t{0}, size_t{1}, size_t{65}, size_t{20'000}));
  for (uint32_t& hash : hashes) hash = static_cast<uint32_t>(random());
  if (hashes.size() > 3) hashes[0] = hashes[1] = 0, hashes[2] = UINT32_MAX;
  std::string bytes;
  ShortHashSet::Append(bytes, hashes, precision);
  CHECK(bytes.size() <= hashes.size() * (precision + ShortHashSet::kOverheadBits) / 8 + 8);

  ByteReader reader(bytes);
  const std::optional<ShortHashSet> set = ShortHashSet::Take(reader);
  REQUIRE(set);
  CHECK(std::ranges::all_of(hashes, [&](uint32_t hash) { return set->MayContain(hash); }));
  int others = 0;
  for (int i = 0; i < 200 << precision; ++i)
    others += set->MayContain(static_cast<uint32_t>(random())) ? 1 : 0;
  CHECK(others < 300);
}

TEST_CASE("a part of the record keeps within its size, and entries with credits first") {
  constexpr uint32_t kEntries = 4000;
  const Secret secret("material", "rows");
  std::vector<ListedRow> rows;
  std::vector<ListedBlock> blocks;
  for (uint32_t i = 0; i < kEntries; ++i) {
    rows.push_back({ShortHash(secret.Blind(std::to_string(i))[0]), i % 4 == 0});
    blocks.push_back({i % 3, Mix64(uint64_t{i} * 8000), 4000, i % 4 == 0});
  }
  const bool of_rows = GENERATE(true, false);
  const uint64_t most_bytes = of_rows ? 2000 : 10'000;
  HotPartEncoder encoder(most_bytes, of_rows ? std::vector<ListedBlock>() : blocks,
                         secret.ExportBlinding(), 1, kEntries);
  if (of_rows) encoder.AddRows(0, rows);
  std::string bytes = std::move(encoder).Finish();
  CHECK(bytes.size() <= most_bytes);

  std::optional<HotPart> part = DecodeHotPart(bytes);
  REQUIRE(part);
  HotRows hot;
  hot.Add(*part);
  CHECK(hot.size() + part->blocks.size() < kEntries);
  for (uint32_t i = 0; i < kEntries; i += 4) {
    REQUIRE((of_rows ? hot.MayContain(std::to_string(i))
                     : std::ranges::count(part->blocks, blocks[i].hash, &ListedBlock::hash) == 1));
  }
  bytes[bytes.size() / 2] ^= 1;
  CHECK(!DecodeHotPart(bytes));
}

TEST_CASE("what blinds a store's keys opens none of its values") {
  const Secret secret("material", "rows");
  const std::optional<Secret> blinding = Secret::OfBlinding(secret.ExportBlinding());
  REQUIRE(blinding);
  CHECK(blinding->Blind("key") == secret.Blind("key"));
  std::string sealed(Secret::kSealBytes + 5, 'v');
  secret.Seal("key", sealed);
  std::string value;
  CHECK(!blinding->Open("key", sealed, value));
  CHECK(secret.Open("key", sealed, value));
}

TEST_CASE("a scan learns of every write that ends after it began") {
  const auto stripes = std::make_unique<WriteStripes>();
  WriteWatch watch;
  const uint64_t early = Mix64(1);
  const uint64_t late = Mix64(2);
  stripes->BeginWrite(early);
  watch.NoteEnd(early);  // Nobody watches yet.
  watch.Restart(*stripes);
  stripes->EndWrite(early);
  CHECK(watch.MayHaveEnded(early));
  CHECK(!watch.MayHaveEnded(late));
  watch.NoteEnd(late);
  CHECK(watch.MayHaveEnded(late));
  watch.Restart(*stripes);
  CHECK(!watch.MayHaveEnded(early));
  CHECK(!watch.MayHaveEnded(late));
}

}  // namespace
}  // namespace warmstone
