// The stress program is worth only as much as its model refuses.

#include "test/stress/model.h"

#include <memory>
#include <vector>

#include "test/support/catch.h"

namespace warmstone::stress {
namespace {

constexpr int kFarKey = kKeysPerShard;  // In another shard than key 0.

struct History {
  Ticket Begin(const std::vector<Change>& changes, Durability durability = Durability::kBuffered) {
    return model->BeginWrite(changes[0].begin / kKeysPerShard, changes, durability);
  }

  Ticket Write(const std::vector<Change>& changes, Durability durability = Durability::kBuffered) {
    const Ticket version = Begin(changes, durability);
    model->EndWrite(changes[0].begin / kKeysPerShard);
    return version;
  }

  Ticket Put(int key, Durability durability = Durability::kBuffered) {
    return Write({{0, key, key + 1, true}}, durability);
  }

  bool MayRead(Window window, const std::vector<Sighting>& sightings) const {
    model->EndRead(window);
    if (!model->Check(sightings, window).ok()) return false;
    model->NoteSeen(window);
    return true;
  }

  // All other keys are absent.
  bool MaySurvive(const std::vector<Sighting>& present, bool atomic_flush = true) const {
    std::vector<Sighting> all(kTables * kKeys);
    for (int i = 0; i < kTables * kKeys; ++i) all[i] = {i / kKeys, i % kKeys};
    for (const Sighting& sighting : present) all[sighting.table * kKeys + sighting.key] = sighting;
    const auto copy = std::make_unique<Model>(Values());
    copy->CopyFrom(*model);
    return copy->Recover(all, atomic_flush).ok();
  }

  std::unique_ptr<Model> model = std::make_unique<Model>(Values());
};

TEST_CASE_METHOD(History, "a read may race a write, but never go back") {
  const Ticket first = Put(0);
  CHECK_FALSE(MayRead(model->BeginRead(), {{0, 0, 0}}));
  const Ticket second = Begin({{0, 0, 1, true}});
  CHECK(MayRead(model->BeginRead(), {{0, 0, first}}));
  CHECK(MayRead(model->BeginRead(), {{0, 0, second}}));
  CHECK_FALSE(MayRead(model->BeginRead(), {{0, 0, first}}));
}

TEST_CASE_METHOD(History, "a read shows no part of a batch, and no write without earlier ones") {
  const Window window = model->BeginRead();
  const Ticket batch = Write({{0, 0, 2, true}});
  const Ticket later = Put(kFarKey);
  CHECK_FALSE(MayRead(window, {{0, 0, batch}, {0, 1, 0}}));
  CHECK_FALSE(MayRead(window, {{0, 0, 0}, {0, kFarKey, later}}));
  CHECK(MayRead(window, {{0, 0, batch}, {0, 1, batch}, {0, kFarKey, 0}}));
}

TEST_CASE_METHOD(History, "a kill loses nothing, and a power loss only an undurable tail") {
  const Sighting first{0, 0, Put(0)};
  const Sighting second{0, kFarKey, Put(kFarKey)};
  CHECK(MaySurvive({first, second}));
  CHECK_FALSE(MaySurvive({first}));
  model->NotePowerLoss();
  CHECK(MaySurvive({first}));
  CHECK_FALSE(MaySurvive({second}));
  const Sighting third{0, 1, Put(1, Durability::kDurable)};
  CHECK_FALSE(MaySurvive({first, second}));
  CHECK(MaySurvive({first, second, third}));
}

TEST_CASE_METHOD(History, "only an unlogged batch may be lost, or split between tables") {
  const Durability durability = GENERATE(Durability::kBuffered, Durability::kUnlogged);
  const bool unlogged = durability == Durability::kUnlogged;
  const Ticket batch = Write({{0, 0, 1, true}, {1, 0, 1, true}}, durability);
  const Sighting later{0, 1, Put(1)};
  model->NotePowerLoss();
  CHECK(MaySurvive({later}) == unlogged);
  CHECK(MaySurvive({{0, 0, batch}}, /*atomic_flush=*/false) == unlogged);
  CHECK_FALSE(MaySurvive({{0, 0, batch}}));
  model->NoteFlush(model->Tick());
  CHECK_FALSE(MaySurvive({later}));
}

TEST_CASE("a value passes only whole, and in its own place") {
  const Values values{.database = 1, .usual_bytes = 100};
  std::string value = values.Make(1, 2, 3);
  CHECK(Unwrap(values.VersionOf(1, 2, value)) == 3);
  CHECK_FALSE(values.VersionOf(0, 2, value).ok());
  CHECK_FALSE(values.VersionOf(1, 3, value).ok());
  CHECK_FALSE(Values{2, 100}.VersionOf(1, 2, value).ok());
  value.back() ^= 1;
  CHECK_FALSE(values.VersionOf(1, 2, value).ok());
}

}  // namespace
}  // namespace warmstone::stress
