// The parts of the flash engine, each alone.
#include <algorithm>
#include <random>
#include <set>

#include "cache/format/checkpoint_format.h"
#include "cache/format/compression.h"
#include "cache/format/layout.h"
#include "cache/format/sealed_value.h"
#include "cache/index/fingerprint_table.h"
#include "cache/policy/back_off.h"
#include "cache/policy/heat_sketch.h"
#include "cache/policy/write_budget.h"
#include "cache/regions/queues.h"
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"
#include "util/hash.h"

namespace warmstone {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// How many of the first `count` bytes can have a bit flipped and still be accepted.
template <typename Accepts>
int UnnoticedFlips(std::string bytes, size_t count, const Accepts& accepts) {
  int unnoticed = 0;
  for (size_t bit = 0; bit < count * 8; ++bit) {
    const char original = bytes[bit / 8];
    bytes[bit / 8] = static_cast<char>(original ^ 1 << bit % 8);
    if (accepts(bytes)) ++unnoticed;
    bytes[bit / 8] = original;
  }
  return unnoticed;
}

TEST_CASE("The fingerprint table agrees with a model as it grows and shrinks") {
  const uint32_t value_limit = 1U << GENERATE(1, 11, 24);
  const uint32_t fingerprints = GENERATE(300, 2 << FingerprintTable::kGroupBits);
  FingerprintTable table(2);
  std::multiset<std::pair<uint32_t, uint32_t>> model;
  std::mt19937 random(static_cast<uint32_t>(TestSeed()));
  for (int step = 0; step < 16'000; ++step) {
    FingerprintTable::Entry entry{static_cast<uint32_t>(random() % fingerprints),
                                  static_cast<uint32_t>(random() % value_limit)};
    const auto next = model.lower_bound({entry.fingerprint, entry.value});
    if (random() % 10 >= (step < 8000 ? 2U : 9U)) {
      table.Insert(entry);
      model.emplace(entry.fingerprint, entry.value);
    } else if (next != model.end()) {
      entry = {next->first, next->second};
      model.erase(next);
      const bool credits = step % 8 == 0;
      if (!(credits ? table.SetLowestBit(entry) : table.Erase(entry))) FAIL("step " << step);
      if (credits) model.emplace(entry.fingerprint, entry.value | 1);
    }
    std::array<uint32_t, 100> values{};
    std::multiset<std::pair<uint32_t, uint32_t>> found;
    for (const uint32_t value : std::span(values).first(table.Find(entry.fingerprint, values))) {
      found.emplace(entry.fingerprint, value);
    }
    if (found != decltype(model)(model.lower_bound({entry.fingerprint, 0}),
                                 model.lower_bound({entry.fingerprint + 1, 0}))) {
      FAIL("step " << step);
    }
    if (step % 3000 == 0) CHECK(table.Assign(table.Entries()).empty());
  }
  CHECK(table.size() == model.size());
  for (const auto& [fingerprint, value] : model) table.Erase({fingerprint, value});
  CHECK(table.Entries().empty());
  CHECK(table.memory_bytes() < 1000);
}

TEST_CASE("The fingerprint table says when uneven fingerprints have filled a group") {
  FingerprintTable table(1);
  const std::vector<FingerprintTable::Entry> entries(32'770, {5, 7});
  CHECK(table.Assign(entries).size() == 2);
  CHECK(!table.Insert({6, 7}));
  CHECK(table.Erase({5, 7}));
}

TEST_CASE("A size code holds its size with little padding, and is the smallest that does") {
  for (uint32_t bytes = 1; bytes < kMaxRegionBytes / 8 * 7 + 64; bytes += 1 + bytes / 3000) {
    const SizeCode code = CodeOfSize(bytes);
    if (code >= 1 << kSizeCodeBits || SizeOfCode(code) < bytes || SizeOfCode(code - 1) >= bytes ||
        SizeOfCode(code) - bytes > bytes / 512) {
      FAIL(bytes);
    }
  }
  CHECK(SizeOfCode(CodeOfSize(1023)) == 1023);
}

TEST_CASE("An item is sound only whole, and in its own place") {
  const Item item{EntryKind::kRow, 3, 4, "body"};
  std::string bytes(SizeOfCode(item.size()), '\0');
  EncodeItem(item, {77, 100}, bytes.data());
  const Item decoded = DecodeItem(bytes, {77, 100}).value_or(Item{});
  CHECK((decoded.kind == item.kind && decoded.owner == 3 && decoded.id == 4 &&
         decoded.body == "body"));
  CHECK(!DecodeItem(bytes, {78, 100}));
  CHECK(!DecodeItem(bytes, {77, 101}));
  CHECK(!DecodeItem(bytes.substr(0, bytes.size() - 1), {77, 100}));
  CHECK(UnnoticedFlips(bytes, bytes.size(), [](auto& b) { return DecodeItem(b, {77, 100}); }) == 0);
}

TEST_CASE("A value opens only whole, with its own key and secret, and is never sealed alike") {
  const EntryKey key{EntryKind::kRow, "key", &TestSecret()};
  const std::string text = "a value of some length" + std::string(100, '.');
  const ValueToSeal stored(text, /*compress=*/GENERATE(false, true));
  const std::string sealed = stored.Seal(key);
  std::string value;
  CHECK(sealed.size() == stored.sealed_bytes());
  CHECK(sealed.find("value") == std::string::npos);
  CHECK(sealed.substr(0, 8) != stored.Seal(key).substr(0, 8));
  CHECK((OpenValue(key, sealed, value) && value == text));
  CHECK(UnnoticedFlips(sealed, sealed.size(), [&](auto& b) { return OpenValue(key, b, value); }) ==
        0);
  CHECK(!OpenValue({key.kind, "kez", key.secret}, sealed, value));
  for (const Secret& other : {Secret("material", "other"), Secret("other", "tests")}) {
    CHECK(!OpenValue({key.kind, key.bytes, &other}, sealed, value));
    CHECK(other.Blind("key") != TestSecret().Blind("key"));
  }
  CHECK(Secret("material", "tests").Blind("key") == TestSecret().Blind("key"));
}

TEST_CASE("A region's header is sound only whole, and in its own slot") {
  std::string bytes(kRegionHeaderBytes, '\0');
  EncodeRegionHeader({.stamp = 1, .sequence = 2, .queue = Queue::kKeep}, 5, kMiB, bytes.data());
  CHECK(DecodeRegionHeader(bytes, 5, kMiB).value_or(RegionHeader{}).queue == Queue::kKeep);
  CHECK(!DecodeRegionHeader(bytes, 6, kMiB));
  CHECK(!DecodeRegionHeader(bytes, 5, 2 * kMiB));
  CHECK(UnnoticedFlips(bytes, bytes.size(),
                       [](auto& b) { return DecodeRegionHeader(b, 5, kMiB); }) == 0);
}

TEST_CASE("A checkpoint and a header are sound only whole") {
  const Checkpoint checkpoint{.id = 1,
                              .sequence = 2,
                              .tag = "tag",
                              .row_shards = 3,
                              .block_shards = 4,
                              .spare_slots = {5},
                              .open_regions = {{6, 7}}};
  const std::string bytes = EncodeCheckpoint(checkpoint, kMiB);
  REQUIRE(EncodeCheckpoint(DecodeCheckpoint(bytes, kMiB).value_or(Checkpoint{}), kMiB) == bytes);
  CHECK(!DecodeCheckpoint(bytes, 2 * kMiB));
  CHECK(UnnoticedFlips(bytes, bytes.find("tag") + 3,
                       [](auto& b) { return DecodeCheckpoint(b, kMiB); }) == 0);

  const Layout layout(kGiB, kMiB);
  CHECK(DecodeHeader(EncodeHeader(layout)).layout == layout);
  CHECK(UnnoticedFlips(EncodeHeader(layout), 40, [](auto& b) { return DecodeHeader(b).layout; }) ==
        0);
}

TEST_CASE("Every layout fits its device, and has room for the largest checkpoint") {
  const uint64_t size_bytes = GENERATE(4 * kMiB, 4 * kMiB + 4095, 33 * kMiB + 1, kGiB, 16 * kTiB);
  const Layout layout(size_bytes, ChooseRegionBytes(size_bytes));
  CHECK(layout.slot_count() >= 63);
  CHECK(layout.SlotOffset(layout.slot_count()) <= size_bytes);
  const Checkpoint largest{.tag = std::string(kMaxCheckpointTagBytes, 'x'),
                           .spare_slots = std::vector<uint32_t>(Checkpoint::kMostSpareSlots),
                           .open_regions = std::vector<OpenRegion>(Checkpoint::kMostOpenRegions)};
  CHECK(EncodeCheckpoint(largest, kMiB).size() <= kCheckpointAreaBytes);
}

TEST_CASE("Compression gives back what it took, and declines what it cannot shrink") {
  const std::string value = ValueFor(1, 60) + ValueFor(1, 60);
  std::string compressed;
  REQUIRE(CompressValue(value, compressed));
  std::string back;
  CHECK(!DecompressValue(compressed.substr(0, compressed.size() - 1), back));
  CHECK(DecompressValue(compressed, compressed));
  CHECK(compressed == value);
  CHECK(!CompressValue(ValueFor(1, 5000), compressed));
}

TEST_CASE("The sketch counts reads, stays within its memory, and forgets the cold keys first") {
  HeatSketch sketch(64 * kKiB);
  const auto block = [](uint64_t hash) { return EntryName{.hash = hash}; };
  sketch.Add(block(1), 3);
  sketch.Add(block(2), 100);
  sketch.Add(block(3), 1);
  CHECK(sketch.Find(block(2)).heat == kMaxHeat);
  CHECK(sketch.Find({EntryKind::kRow, 0, 2}).heat == 0);
  for (uint64_t hash = 10; hash < 100'000; ++hash) sketch.Add(block(hash), 1);
  CHECK(sketch.Find(block(1)).heat == 3);
  CHECK(sketch.Find(block(3)).heat == 0);
  CHECK(sketch.memory_bytes() == 64 * kKiB);
  for (size_t bucket = 0; bucket < sketch.bucket_count(); ++bucket) sketch.CoolBlocks(bucket);
  CHECK(sketch.Remove(block(2)).heat == kMaxHeat / 2);
  CHECK(sketch.Find(block(2)).heat == 0);
}

TEST_CASE("The budget counts what is reserved until it is written, and that for a minute") {
  ManualClock clock;
  WriteBudget budget(1000, clock);
  REQUIRE(budget.ReserveForMetadata(60'000));
  clock.Advance(seconds(600));
  CHECK(!budget.ReserveForMetadata(1));
  budget.Release(10'000);
  budget.Settle(50'000);
  clock.Advance(seconds(60));
  CHECK(!budget.ReserveForMetadata(10'001));
  clock.Advance(seconds(1));
  budget.SetAside(20'000, 0);
  CHECK(!budget.ReserveForEntries(40'001));
  CHECK(budget.ReserveForMetadata(60'000));
  CHECK(WriteBudget(0, clock).Admits(kTiB, 0));
}

TEST_CASE("A budget that is running low takes only entries of more worth") {
  const ManualClock clock;
  WriteBudget budget(100'000, clock);
  while (budget.Admits(100, 1)) REQUIRE(budget.ReserveForEntries(100));
  CHECK(budget.Admits(100, 4));
}

TEST_CASE("The disk's median latency ignores outliers") {
  DiskLatency disk;
  for (int i = 0; i < 500; ++i) disk.Note(milliseconds(i % 10 == 0 ? 900 : 4), 4096, true);
  CHECK(disk.median() > milliseconds(3));
  CHECK(disk.median() < milliseconds(5));
}

TEST_CASE("The disk's median latency follows a lasting change within a few samples") {
  DiskLatency disk;
  for (const Duration latency : {milliseconds(1), milliseconds(50), milliseconds(1)}) {
    for (int i = 0; i < 20; ++i) disk.Note(latency, 4096, true);
    CHECK(disk.median() == latency);
  }
}

TEST_CASE("Back-off leaves a slow device a trickle, and a device as fast as the disk alone") {
  DiskLatency disk;
  disk.Note(milliseconds(4), 4096, true);
  BackOff back_off(disk);
  const auto uses_after = [&back_off](Duration latency) {
    for (int i = 0; i < 1000; ++i) back_off.NoteRead(latency, 4096);
    int uses = 0;
    for (int i = 0; i < 1000; ++i) uses += back_off.ShouldUse() ? 1 : 0;
    return uses;
  };
  const int trickle = uses_after(milliseconds(40));
  CHECK(trickle > 0);
  CHECK(trickle < 100);
  CHECK(uses_after(milliseconds(4)) == 1000);
  // Large reads are not held against the disk's small ones.
  for (int i = 0; i < 1000; ++i) back_off.NoteRead(milliseconds(40), 64 << 10);
  for (int i = 0; i < 100; ++i) REQUIRE(back_off.ShouldUse());
}

TEST_CASE("Back-off lets a device off once the disk has become far slower") {
  DiskLatency disk;
  disk.Note(milliseconds(1), 4096, true);
  BackOff back_off(disk);
  for (int i = 0; i < 1000; ++i) back_off.NoteRead(milliseconds(3), 4096);
  int bypassed = 0;
  for (int i = 0; i < 1000; ++i) {
    if (back_off.ShouldUse()) continue;
    ++bypassed;
    disk.Note(milliseconds(10), 4096, true);
  }
  CHECK(bypassed == 4);
}

TEST_CASE("Back-off does not hold reads from memory against flash") {
  DiskLatency disk;
  disk.Note(std::chrono::microseconds(2), 4096, true);
  BackOff back_off(disk);
  for (int i = 0; i < 1000; ++i) back_off.NoteRead(std::chrono::microseconds(100), 4096);
  for (int i = 0; i < 100; ++i) REQUIRE(back_off.ShouldUse());
}

struct QueuesRig {
  uint32_t Add(Queue queue, EntryState state = kLiveUnread) {
    const Location location = regions.LocationOf(count, 0, CodeOfSize(entry_bytes));
    regions.Hold(location);
    regions.AddLive(location, state > kDead ? entry_bytes : 0,
                    state > kLiveUnread ? entry_bytes : 0);
    regions[count].slot = count;
    regions[count].queue = queue;
    queues.Add(count);
    return count++;
  }
  Victim Take(bool stalled = false) {
    return queues.TakeVictim({.stalled = stalled}).value_or(Victim{Region::kNone});
  }

  uint32_t entry_bytes = 60'000;
  uint32_t count = 0;
  ManualClock clock;
  Monitor monitor{nullptr};
  WriteBudget budget{0, clock};
  DiskLatency disk;
  Volume volume{"unused", nullptr, Layout(kGiB, kMinRegionBytes), {clock, monitor, budget, disk}};
  Regions regions{volume, 200};
  Queues queues{regions};
};

constexpr EntryState kHot = kCreditedBlock;

TEST_CASE("Queues give up garbage, then probation, then the rest by age, and kept regions last") {
  QueuesRig rig;
  const uint32_t kept = rig.Add(Queue::kKeep);
  const uint32_t older = rig.Add(Queue::kMain);
  const uint32_t newer = rig.Add(Queue::kMain);
  const uint32_t probation = rig.Add(Queue::kProbation);
  const uint32_t garbage = rig.Add(Queue::kKeep, kDead);
  CHECK(rig.queues.HasGarbage());
  for (const uint32_t region : {garbage, probation, older, newer, kept, Region::kNone}) {
    CHECK(rig.Take().region == region);
  }
}

TEST_CASE("The tail of a queue is its oldest quarter, whichever regions leave") {
  QueuesRig rig;
  for (int i = 0; i < 4; ++i) rig.Add(Queue::kMain, kHot);
  rig.Add(Queue::kMain, kDead);
  for (int i = 0; i < 12; ++i) rig.Add(Queue::kMain);
  CHECK(rig.queues.Tails()[1].bytes == 4 * rig.entry_bytes);
  CHECK(rig.regions[4].in_tail);
  CHECK(rig.Take().region == 4);
  CHECK(rig.queues.Tails()[1].credited_bytes == 4 * rig.entry_bytes);
  CHECK(rig.Take().region == 0);
  CHECK(rig.queues.Tails()[1].credited_bytes == 3 * rig.entry_bytes);
  CHECK(rig.regions[5].in_tail);
  CHECK(rig.queues.Tails()[0].bytes == 0);
}

TEST_CASE("The space that large entries cannot fill is not garbage") {
  QueuesRig rig;
  rig.entry_bytes = 33'000;
  rig.Add(Queue::kMain);
  CHECK(!rig.queues.HasGarbage());
  CHECK(rig.Take().survivors == Victim::Survivors::kHot);
}

TEST_CASE("Stalled queues give up the coldest region, and then hot entries") {
  QueuesRig rig;
  rig.Add(Queue::kMain, kHot);
  const uint32_t cold = rig.Add(Queue::kMain);
  CHECK(rig.Take(/*stalled=*/true).region == cold);
  CHECK(rig.Take(/*stalled=*/true).survivors == Victim::Survivors::kHalfOfHot);
}

}  // namespace
}  // namespace warmstone
