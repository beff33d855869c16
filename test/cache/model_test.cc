// Random work against a model: on healthy devices, through power losses, and with each device call
// of a scenario failing in turn.
#include <map>
#include <random>
#include <set>

#include "cache/format/layout.h"
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kGroups = 8;
// A mask under which a row is as likely as not to have the fingerprint of another.
constexpr uint64_t kFewFingerprints = 0xffff'ffff'ff80'00ff;

// All that the cache may return. It may always miss.
struct Model {
  using Rows = std::map<uint64_t, uint64_t>;  // Versions by id.

  Rows rows;
  std::set<uint64_t> blocks;
  std::vector<Rows> checkpoints;  // A checkpoint's tag is its place here.
  std::optional<size_t> last_published;
  uint64_t next_version = 0;
};

class Workload {
 public:
  Workload(CacheRig& rig, uint64_t ids, size_t most_value_bytes, uint64_t seed)
      : rig_(rig), ids_(ids), most_value_bytes_(most_value_bytes), random_(seed) {
    rig.groups = kGroups;
  }

  void Run(int steps) {
    for (int step = 0; step < steps; ++step) Step();
  }

  void TakeCheckpoint() {
    model.checkpoints.push_back(model.rows);
    const size_t number = model.checkpoints.size() - 1;
    if (rig_.TakeCheckpoint(std::to_string(number))) model.last_published = number;
  }

  // Rows go back to the checkpoint that was recovered, which is returned. Erased blocks may come
  // back, unless a checkpoint has just been published.
  std::optional<size_t> Reopen(bool just_checkpointed = false) {
    rig_.Open();
    for (uint64_t id = 0; id < ids_ && !just_checkpointed; ++id) model.blocks.insert(id);
    model.rows.clear();
    const std::optional<std::string>& tag = rig_->recovered_tag();
    if (!tag) return std::nullopt;
    model.rows = model.checkpoints.at(std::stoul(*tag));
    return std::stoul(*tag);
  }

  // Drops the device, or adds it back. It may bring erased blocks with it, but no row.
  void ToggleDevice(const FlashDevice& device) {
    if (rig_->DropDevice(device.path).not_found()) REQUIRE_OK(rig_->AddDevice(device));
    for (uint64_t id = 0; id < ids_; ++id) model.blocks.insert(id);
  }

  uint64_t CheckAll() {
    const uint64_t before = hits;
    for (uint64_t id = 0; id < ids_; ++id) {
      Check(EntryKind::kRow, id);
      Check(EntryKind::kBlock, id);
    }
    return hits - before;
  }

  Model model;
  uint64_t hits = 0;

 private:
  void Step() {
    const uint64_t id = random_() % (random_() % 2 == 0 ? ids_ : ids_ / 8);
    const EntryKind kind = random_() % 2 == 0 ? EntryKind::kRow : EntryKind::kBlock;
    const uint64_t dice = random_() % 1000;
    if (dice < 400) {
      Check(kind, id);
    } else if (dice < 850) {
      Offer(kind, id);
    } else if (dice < 900) {
      rig_.Erase(kind, id);
      kind == EntryKind::kRow ? model.rows.erase(id) : model.blocks.erase(id);
    } else if (dice < 990) {
      rig_.clock.Advance(std::chrono::milliseconds(300));
      rig_->RunBackgroundWork();
    } else if (dice < 994) {
      TakeCheckpoint();
    } else if (dice < 998) {
      rig_->Flush();
    } else if (random_() % 8 != 0) {
      rig_->EraseGroup(id % kGroups);
      std::erase_if(model.blocks, [id](uint64_t block) { return block % kGroups == id % kGroups; });
    } else {
      rig_->EraseAllRows();
      model.rows.clear();
    }
  }

  void Offer(EntryKind kind, uint64_t id) {
    const uint64_t version = kind == EntryKind::kRow ? ++model.next_version : 0;
    const OfferOptions how{.priority = id % 16 == 0 ? Priority::kKeep : Priority::kNormal,
                           .skip_admission = id % 4 == 1,
                           .compress = id % 8 == 3};
    if (kind == EntryKind::kRow) rig_.Erase(kind, id);
    const bool taken = rig_.Offer(kind, id, Value(id, version), how);
    if (kind == EntryKind::kRow) model.rows.erase(id);
    if (taken && kind == EntryKind::kRow) model.rows[id] = version;
    if (taken && kind == EntryKind::kBlock) model.blocks.insert(id);
  }

  void Check(EntryKind kind, uint64_t id) {
    const std::optional<std::string> value = rig_.Lookup(kind, id);
    if (!value) return;
    ++hits;
    const bool row = kind == EntryKind::kRow;
    const char* const noun = row ? "row " : "block ";
    if (!(row ? model.rows.contains(id) : model.blocks.contains(id)))
      FAIL(noun << id << " came back");
    if (*value != Value(id, row ? model.rows[id] : 0)) FAIL(noun << id << " is wrong");
  }

  std::string Value(uint64_t id, uint64_t version) const {
    std::string value = ValueFor(id, 40, version);
    // Half of them are small enough to share a page.
    value.resize(Mix64(id + version) % (id % 4 < 2 ? 500 : 2 * most_value_bytes_), value[0]);
    return value;
  }

  CacheRig& rig_;
  const uint64_t ids_;
  const size_t most_value_bytes_;
  std::mt19937_64 random_;
};

// Few and large regions keep the calls of an opening few.
std::string EmptyImage() {
  std::string image = EncodeHeader(Layout(4 * kMiB, 256 * kKiB));
  image.resize(4 * kMiB);
  return image;
}

TEST_CASE("Random work with restarts and kills agrees with a model") {
  const size_t devices = GENERATE(1, 2);
  const bool exact = GENERATE(true, false);
  CacheRig rig(4 * kMiB, devices);
  if (!exact) rig.environment.hash_mask = kFewFingerprints;
  Workload work(rig, 600, 24'000, TestSeed());
  work.Reopen();
  uint64_t reinserted = 0;
  for (int round = 0; round < 4; ++round) {
    work.Run(2500);
    const FlashStatistics before = rig.statistics();
    reinserted += before.reinserted;
    CHECK(before.damaged_entries + before.io_errors == 0);
    const bool clean = round % 2 == 0;
    clean ? work.TakeCheckpoint() : rig.Kill();
    const uint64_t entries = clean ? rig.statistics().entries : 0;
    CHECK(work.Reopen(clean) == work.model.last_published);
    if (clean) CHECK(rig.statistics().entries == entries);
    // A block that a kill brings back may have been cached again on the other device.
    CHECK(work.CheckAll() ==
          Approx(rig.statistics().entries).epsilon(devices == 1 && exact ? 0 : 0.1));
  }
  CHECK(reinserted > 0);
  CHECK(work.hits > 1000);
}

TEST_CASE("Random work agrees with a model while devices come and go and the budget changes") {
  CacheRig rig(4 * kMiB, 3);
  rig.environment.hash_mask = GENERATE(~uint64_t{0}, kFewFingerprints);
  const std::vector<FlashDevice> devices = rig.options.devices;
  Workload work(rig, 600, 24'000, TestSeed());
  std::mt19937_64 random(TestSeed());
  work.Reopen();
  for (int round = 0; round < 15; ++round) {
    work.ToggleDevice(devices[random() % devices.size()]);
    CHECK(work.CheckAll() <= rig.statistics().entries);  // Two devices may have one block.
    REQUIRE_OK(rig->SetWriteBudget(random() % 3 * 200 * kKiB));
    work.Run(250);
    CHECK(rig.statistics().damaged_entries + rig.statistics().io_errors == 0);
    if (round % 5 != 4) continue;
    // The devices that were dropped come back with it.
    rig.Kill();
    work.Reopen();
    work.CheckAll();
  }
  CHECK(work.hits > 500);
}

TEST_CASE("Power losses while the log wraps lose no checkpoint and bring back no stale row") {
  const size_t devices = GENERATE(1, 2);
  CacheRig rig(4 * kMiB, devices);
  rig.images.assign(devices, EmptyImage());
  Workload work(rig, 200, 60'000, TestSeed());
  std::mt19937_64 random(TestSeed());
  work.Reopen();
  uint64_t recovered = 0;
  for (int loss = 0; loss < 100; ++loss) {
    // Every other loss strikes hard on the heels of the one before.
    FaultPlan& first = rig.faults.at(random() % devices);
    const DeviceCall call =
        random() % 4 == 0 && loss % 2 == 0 ? DeviceCall::kSync : DeviceCall::kWrite;
    const uint64_t most_calls = call == DeviceCall::kSync || loss % 2 == 1 ? 3 : 30;
    first.Add({.fault = Fault::kPowerLoss, .call = call, .nth = 1 + random() % most_calls});
    const std::optional<size_t> published = [&] {
      std::optional<size_t> before_the_loss;
      for (; !first.power_lost(); work.Run(1)) before_the_loss = work.model.last_published;
      return before_the_loss;
    }();
    for (FaultPlan& plan : rig.faults) plan.LosePower();
    rig.Kill();
    work.model.last_published = work.Reopen();
    REQUIRE(work.model.last_published >= published);
    recovered += work.CheckAll();
  }
  CHECK(recovered > 100 * 20);
}

TEST_CASE("Whichever device call goes wrong, once or for good, no answer does") {
  constexpr uint64_t kIds = 48;
  constexpr size_t kMostValueBytes = 200'000;
  CacheRig rig;
  rig.images = {EmptyImage()};
  Workload history(rig, kIds, kMostValueBytes, TestSeed());
  history.Reopen();
  history.Run(600);
  history.TakeCheckpoint();
  rig.Close();
  const std::string full_image = rig.images[0];

  const Fault fault =
      GENERATE(Fault::kIoError, Fault::kNoSpace, Fault::kShortRead, Fault::kFlippedBit,
               Fault::kMisplacedWrite, Fault::kDroppedWrite, Fault::kPowerLoss);
  const uint64_t times = GENERATE(uint64_t{1}, kForGood);
  if (fault == Fault::kPowerLoss && times == kForGood) return;
  uint64_t nth = 1;
  for (;; ++nth) {
    INFO("fault " << static_cast<int>(fault) << " at call " << nth << ", " << times << " times");
    rig.images[0] = full_image;
    const uint64_t faults_before = rig.faults[0].faults_injected();
    rig.faults[0].Add({.fault = fault, .nth = nth, .times = times});
    Workload work(rig, kIds, kMostValueBytes, TestSeed() + 1);
    work.model = history.model;
    work.Reopen();
    for (int half = 0; half < 2; ++half) {
      work.Run(20);
      work.TakeCheckpoint();
    }
    rig.Close();
    if (rig.faults[0].faults_injected() == faults_before) break;

    rig.faults[0].Heal();
    work.Reopen();
    work.CheckAll();
    REQUIRE(rig.Fill({kIds, kIds + 1}) == 1);
    REQUIRE(rig.TakeCheckpoint());
    rig.Close();
  }
  CHECK(nth > 4);
}

}  // namespace
}  // namespace warmstone
