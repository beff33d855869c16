// Each operation meets a power loss, and a disk error, at each of its steps in turn.

#include <functional>

#include "db/store/backup/restore.h"
#include "test/db/placement/rig.h"
#include "test/support/copy_directory.h"
#include "test/support/seed.h"
#include "test/support/volatile_file_system.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

struct Scenario {
  std::string name;
  std::function<Status(PlacementRig&)> run;
  int stride = 1;  // A long one tries only some of its steps, and other ones for another seed.
};

// The table starts in `near`, and the log in `far`.
Scenario AnyScenario() {
  const std::vector<Scenario> scenarios = {
      {"move away", [](PlacementRig& rig) { return rig.orders.MoveTo(rig.root + "/third"); }},
      {"move home", [](PlacementRig& rig) { return rig.orders.MoveTo(""); }},
      {"move from home",
       [](PlacementRig& rig) { return rig.store->default_table().MoveTo(rig.near); }},
      {"create and drop",
       [](PlacementRig& rig) {
         const Status made =
             rig.store->CreateTable("t", {.directory = rig.root + "/third"}).status();
         return made.ok() ? rig.store->DropTable("t") : made;
       }},
      {"move the log",
       [](PlacementRig& rig) {
         rig.options.wal_directory = rig.root + "/third";
         return rig.TryToOpen();
       }},
      {"back up and restore",
       [](PlacementRig& rig) {
         const Status made = rig.store->Backup(rig.root + "/backup");
         return made.ok() ? RestoreStore(rig.root + "/backup", rig.root + "/restored", {},
                                         rig.environment.file_system)
                          : made;
       },
       6},
  };
  return scenarios[GENERATE(range(0, 6))];
}

void Prepare(PlacementRig& rig) {
  rig.options.wal_directory = rig.far;
  rig.Open();
  rig.orders = Unwrap(rig.store->CreateTable("orders", {.directory = rig.near}));
  rig.WriteFile();
  rig.WriteFile();
  rig.Write();
}

// A backup or a restored store is whole, or else does not open.
void CheckAndDestroyCopies(const PlacementRig& rig) {
  const std::string restored = rig.root + "/restored";
  const std::string backup = rig.root + "/backup";
  for (const std::string& directory : {restored, backup}) {
    const Options existing{.create_if_missing = false, .read_only = directory == backup};
    if (fs::exists(directory + "/CURRENT")) {
      rig.CheckRows(Unwrap(OpenStore(directory, existing, rig.environment)));
    } else {
      REQUIRE_FALSE(OpenStore(directory, existing, rig.environment).ok());
      REQUIRE(Store::Restore(directory, rig.root + "/again").not_found());
    }
    REQUIRE_OK(Store::Destroy(directory));
    REQUIRE_FALSE(fs::exists(directory));
  }
}

void CheckRecovery(PlacementRig& rig) {
  rig.Open();
  rig.CheckRows(*rig.store);
  CheckAndDestroyCopies(rig);
  const std::string third = rig.root + "/third";
  CheckNoOrphans(rig.path, {rig.near, rig.far, third});
  // Each table is wholly in the directory that it names, and both have as many files, but for one
  // that a repair may have flushed.
  std::map<std::string, int> tables_in;
  for (const Table& table : {rig.orders, rig.store->default_table()}) {
    ++tables_in[table.directory().empty() ? rig.path : table.directory()];
  }
  const int files = CountFiles(rig.root, ".sst");
  for (const auto& [directory, tables] : tables_in) {
    REQUIRE(std::abs(2 * CountFiles(directory, ".sst") - files * tables) <= 1);
  }
}

TEST_CASE("a power loss at any step loses nothing, and leaves no orphans") {
  const Scenario scenario = AnyScenario();
  const uint64_t seed = TestSeed();
  int step = static_cast<int>(seed % scenario.stride);
  for (bool struck = true; struck; step += scenario.stride) {
    INFO(scenario.name << ", step " << step << ", seed " << seed);
    const ScratchDirectory aside;
    PlacementRig rig;
    const auto disk = std::make_shared<VolatileFileSystem>(aside / "limbo");
    std::atomic<int> steps_left = -1;
    const auto lose_power = [&] {
      disk->LosePower(seed + step, [&] { ReplaceWithCopy(aside / "dark", rig.root); });
    };
    disk->before_step = [&] {
      if (steps_left-- == 0) lose_power();
    };
    rig.environment.file_system = disk;
    Prepare(rig);
    steps_left = step;
    const Status status = scenario.run(rig);
    struck = steps_left.exchange(-1) < 0;
    const std::string directory = rig.orders.directory();
    if (!struck) {
      REQUIRE_OK(status);
      lose_power();
    }
    rig.store.reset();
    ReplaceWithCopy(rig.root, aside / "dark");
    rig.environment.file_system = rig.disk;
    CheckRecovery(rig);
    if (!struck) CHECK(rig.orders.directory() == directory);
  }
  CHECK(step > 10);
}

TEST_CASE("a disk error at any step loses nothing, and leaves no orphans") {
  const Scenario scenario = AnyScenario();
  const uint64_t seed = TestSeed();
  int strikes = 0;
  const int stride = 3 * scenario.stride;
  for (int call = static_cast<int>(seed % stride);; call += stride, ++strikes) {
    INFO(scenario.name << ", call " << call << ", seed " << seed);
    PlacementRig rig;
    Prepare(rig);
    rig.disk->Fail(call, (seed + strikes) % 2 == 0 ? 1 : kUntilLifted);
    const Status status = scenario.run(rig);
    rig.disk->Lift();
    const bool struck = rig.disk->has_failed();
    if (!struck) REQUIRE_OK(status);
    if (rig.store) {
      rig.CheckRows(*rig.store);
      rig.Write();
      REQUIRE_OK(rig.store->Flush());
      for (const char* copy : {"/backup", "/restored"}) REQUIRE_OK(Store::Destroy(rig.root + copy));
    }
    CheckRecovery(rig);
    if (!struck) break;
  }
  CHECK(strikes > 5);
}

TEST_CASE("a move that finds no room changes nothing") {
  PlacementRig rig(DiskFault::kFull);
  rig.Start(rig.near);
  Unwrap(rig.store->CreateTable("other", {.directory = rig.far}));
  rig.disk->Fail(4, kUntilLifted);
  CHECK(CodeOf(rig.orders.MoveTo(rig.far)) == StatusCode::kNoSpace);
  rig.disk->Lift();
  CHECK(rig.orders.directory() == rig.near);
  CHECK(CountFiles(rig.far, ".sst") == 0);
  CHECK_OK(rig.orders.MoveTo(rig.far));
  rig.CheckRows(*rig.store);
}

}  // namespace
}  // namespace warmstone
