// The parts of the flash engine, each alone.
#include <deque>
#include <map>
#include <random>

#include "cache/format/compression.h"
#include "cache/format/layout.h"
#include "cache/index/index.h"
#include "cache/log/queues.h"
#include "cache/policy/back_off.h"
#include "cache/policy/heat_sketch.h"
#include "cache/policy/write_budget.h"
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

TEST_CASE("The packed map agrees with a model as it grows and shrinks") {
  const uint64_t value_limit = uint64_t{1} << GENERATE(1, 26, 43);
  PackedMap map(4000, value_limit);
  std::map<uint64_t, uint64_t> model;
  std::mt19937_64 random(TestSeed());
  // These differ in their low bits, which the map always tells apart.
  const auto hash_of = [](uint64_t id) { return Mix64(id) >> 39 << 18 | id * 61 % (1 << 18); };
  const auto find = [&model](uint64_t hash) {
    return model.contains(hash) ? std::optional(model[hash]) : std::nullopt;
  };
  for (int step = 0; step < 40'000; ++step) {
    const uint64_t hash = hash_of(random() % 5000);
    if (map.Find(hash) != find(hash)) FAIL("step " << step);
    if (random() % 10 < (step < 20'000 ? 2U : 8U)) {
      map.Erase(hash);
      model.erase(hash);
    } else {
      const uint64_t value = random() % value_limit;
      if (!map.Replace(hash, value)) map.Insert(hash, value);
      model[hash] = value;
    }
    if (step % 9000 != 8999) continue;
    map.EraseIf([](uint64_t value) { return value % 3 == 0; });
    std::erase_if(model, [](const auto& entry) { return entry.second % 3 == 0; });

    std::vector<PackedMap::Item> items(2000);
    size_t refused = 0;
    for (PackedMap::Item& item : items) {
      item = {hash_of(random() % 5000), random() % value_limit};
      if (!model.emplace(item.hash, item.value).second) ++refused;
    }
    CHECK(map.InsertAbsent(items).size() == refused);
  }
  map.EraseIf([](uint64_t) { return true; });
  CHECK(map.memory_bytes() < 1500);
}

TEST_CASE("The packed map says when uneven hashes have filled a partition") {
  PackedMap map(0, 100);
  uint64_t count = 0;
  while (count < 100'000 && map.Insert(count, count % 100)) ++count;
  CHECK(count < 65'536);
  const PackedMap::Item one_more{count, 7};
  CHECK(map.InsertAbsent({&one_more, 1}) == std::vector<uint64_t>{7});
  CHECK(map.Find(count - 1) == (count - 1) % 100);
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

TEST_CASE("An entry is sound only whole, and in its own place") {
  const StoredEntry entry{{EntryKind::kRow, "key"}, "value", true};
  std::string bytes(SizeOfCode(EncodedSize(entry)), '\0');
  EncodeEntry(entry, {77, 100}, bytes.data());
  const StoredEntry decoded = DecodeEntry(bytes, {77, 100}).value_or(StoredEntry{});
  CHECK(decoded.key.kind == EntryKind::kRow);
  CHECK(std::string(decoded.key.bytes) + std::string(decoded.value) == "keyvalue");
  CHECK(decoded.compressed);
  CHECK(!DecodeEntry(bytes, {78, 100}));
  CHECK(!DecodeEntry(bytes, {77, 101}));
  CHECK(!DecodeEntry(bytes.substr(0, bytes.size() - 1), {77, 100}));
  CHECK(UnnoticedFlips(bytes, bytes.size(), [](auto& b) {
          return DecodeEntry(b, {77, 100});
        }) == 0);
}

TEST_CASE("A footer is sound only whole, and in its own slot") {
  std::string bytes(kFooterBytes, '\0');
  EncodeFooter({.stamp = 1, .sequence = 2, .queue = Queue::kKeep}, 5, kMiB, bytes.data());
  CHECK(DecodeFooter(bytes, 5, kMiB).value_or(RegionFooter{}).queue == Queue::kKeep);
  CHECK(!DecodeFooter(bytes, 6, kMiB));
  CHECK(!DecodeFooter(bytes, 5, 2 * kMiB));
  CHECK(UnnoticedFlips(bytes, bytes.size(), [](auto& b) { return DecodeFooter(b, 5, kMiB); }) == 0);
}

TEST_CASE("A checkpoint and a header are sound only whole") {
  Checkpoint checkpoint{.id = 1, .sequence = 2, .region_horizon = 3, .tag = "tag", .regions = {{}}};
  for (int ordinal = 0; ordinal < 9; ++ordinal) checkpoint.regions[0].Add(ordinal % 4);
  const std::string bytes = EncodeCheckpoint(checkpoint);
  const Checkpoint decoded = DecodeCheckpoint(bytes).value_or(Checkpoint{});
  REQUIRE(EncodeCheckpoint(decoded) == bytes);
  for (uint32_t i = 0; i < 9; ++i) CHECK(decoded.regions[0].At(i) == i % 4);
  CHECK(UnnoticedFlips(bytes, CheckpointBytes(bytes).value_or(0), DecodeCheckpoint) == 0);

  const Layout layout(kGiB, kMiB);
  CHECK(DecodeHeader(EncodeHeader(layout)).layout == layout);
  CHECK(UnnoticedFlips(EncodeHeader(layout), 40, [](auto& b) { return DecodeHeader(b).layout; }) ==
        0);
}

TEST_CASE("Every layout fits its device, and has room for its largest checkpoint") {
  const uint64_t size_bytes = GENERATE(4 * kMiB, 4 * kMiB + 4095, 33 * kMiB + 1, kGiB, 16 * kTiB);
  const std::vector<FlashDevice> devices = {{"a", size_bytes}, {"b", GENERATE(4 * kMiB, kTiB)}};
  const Layout layout(size_bytes, ChooseRegionBytes(devices, std::nullopt));
  CHECK(layout.slot_count() >= 3);
  CHECK(layout.CheckpointOffset(kCheckpointAreas) <= size_bytes);
  const uint64_t states_bytes =
      RegionStates::EncodedBytes(layout.region_bytes() / kRegionBytesPerEntry);
  const std::string bare = EncodeCheckpoint({.tag = std::string(kMaxCheckpointTagBytes, 'x')});
  CHECK(CheckpointBytes(bare).value_or(kTiB) + layout.slot_count() * states_bytes <=
        layout.checkpoint_area_bytes());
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

TEST_CASE("An entry that is erased while it is being moved stays erased") {
  Index index(2, kMinRegionBytes, kMiB);
  for (Region& region : index.regions()) {
    region.Open({}, std::make_unique<char[]>(kMinRegionBytes));
    REQUIRE(region.Append({.stored = {{EntryKind::kRow, "key"}, "value"}, .hash = 9}) == 0U);
  }
  index.Insert(9, index.region(0), 0);
  REQUIRE(index.Find(9, EntryKind::kRow));
  const bool erase = GENERATE(false, true);
  if (erase) index.Erase(9, EntryKind::kRow);
  CHECK(index.Move(9, index.region(0), 0, index.region(1), 0) == !erase);
  CHECK(index.Find(9, EntryKind::kRow).has_value() == !erase);
  CHECK(index.rows() == (erase ? 0 : 1));
}

TEST_CASE("The sketch counts reads, stays within its memory, and forgets") {
  HeatSketch sketch(64 * kKiB);
  sketch.Add(1, 3);
  sketch.Add(2, 100);
  CHECK(sketch.Heat(1) == 3);
  CHECK(sketch.Heat(2) == kMaxHeat);
  CHECK(sketch.Heat(3) == 0);
  for (uint64_t hash = 10; hash < 1000; ++hash) sketch.AddMiss(hash, EntryKind::kRow, 1'000'000);
  CHECK(sketch.Heat(1) == 3);
  CHECK(sketch.memory_bytes() == 64 * kKiB);
  for (uint64_t hash = 10; hash < 20'000; ++hash) sketch.AddMiss(hash, EntryKind::kRow, 1000);
  CHECK(sketch.Heat(2) <= 1);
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
  budget.SetAside(20'000);
  CHECK(!budget.ReserveForReinsertion(40'001));
  CHECK(budget.ReserveForMetadata(60'000));
  CHECK(WriteBudget(0, clock).ReserveForAdmission(kTiB, 0));
}

TEST_CASE("A budget that is running low takes only entries of more worth") {
  const ManualClock clock;
  WriteBudget budget(100'000, clock);
  while (budget.ReserveForAdmission(100, 1)) {
  }
  CHECK(budget.ReserveForAdmission(100, 4));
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

TEST_CASE("Back-off does not hold reads from memory against flash") {
  DiskLatency disk;
  disk.Note(std::chrono::microseconds(2), 4096, true);
  BackOff back_off(disk);
  for (int i = 0; i < 1000; ++i) back_off.NoteRead(std::chrono::microseconds(100), 4096);
  for (int i = 0; i < 100; ++i) REQUIRE(back_off.ShouldUse());
}

struct QueuesRig {
  Region& Add(Queue queue, EntryState state = kLiveUnread, uint32_t volume = 0) {
    Region& region = regions.emplace_back(regions.size(), kMinRegionBytes, occupancy);
    const SummaryRecord record{.size = CodeOfSize(entry_bytes)};
    region.Recover({.queue = queue}, {volume, 0}, {&record, 1}, {&state, 1});
    queues.Add(region);
    return region;
  }
  Victim Take(bool stalled = false) {
    const Queues::Need need{.stalled = stalled,
                            .usable = [](uint32_t volume) { return volume == 0; }};
    return queues.TakeVictim(need).value_or(Victim{});
  }

  uint32_t entry_bytes = 60'000;
  Occupancy occupancy;
  std::deque<Region> regions;
  Queues queues{kMinRegionBytes};
};

TEST_CASE("Queues give up garbage, then probation, then the rest by age, and kept regions last") {
  QueuesRig rig;
  rig.Add(Queue::kMain, kLiveUnread, /*volume=*/1);
  const Region& kept = rig.Add(Queue::kKeep);
  const Region& older = rig.Add(Queue::kMain);
  const Region& newer = rig.Add(Queue::kMain);
  const Region& probation = rig.Add(Queue::kProbation);
  const Region& garbage = rig.Add(Queue::kKeep, kDead);
  CHECK(rig.queues.ReclaimableBytes() == kMinRegionBytes);
  for (const Region* region : {&garbage, &probation, &older, &newer, &kept}) {
    CHECK(rig.Take().region == region);
  }
  CHECK(rig.Take().region == nullptr);
}

TEST_CASE("Probation grows into a main queue that is not hit, and keeps to its share otherwise") {
  const EntryState state_of_main = GENERATE(kLiveUnread, kLiveHottest);
  QueuesRig rig;
  for (int i = 0; i < 95; ++i) rig.Add(Queue::kMain, state_of_main);
  int probation_count = 0;
  for (int i = 0; i < 60; ++i) {
    rig.Add(Queue::kProbation);
    if (i < 5 || rig.Take().queue != Queue::kProbation) ++probation_count;
  }
  CHECK(probation_count == (state_of_main == kLiveUnread ? 60 : 10));
}

TEST_CASE("The space that large entries cannot fill is not garbage") {
  QueuesRig rig;
  rig.entry_bytes = 33'000;
  rig.Add(Queue::kMain);
  CHECK(rig.queues.ReclaimableBytes() == 0);
  CHECK(rig.Take().survivors == Victim::Survivors::kHot);
}

TEST_CASE("Stalled queues give up the coldest region, and then hot entries") {
  QueuesRig rig;
  rig.Add(Queue::kMain, kLiveHottest);
  const Region& cold = rig.Add(Queue::kMain);
  CHECK(rig.Take(/*stalled=*/true).region == &cold);
  CHECK(rig.Take(/*stalled=*/true).survivors == Victim::Survivors::kHalfOfHot);
}

}  // namespace
}  // namespace warmstone
