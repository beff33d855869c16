// A store that caches rows, and a model of what it holds.
#pragma once

#include <filesystem>
#include <string>

#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/copy_directory.h"

namespace warmstone {

inline constexpr int kKeys = 300;

inline std::string KeyOf(int index) { return std::to_string(1'000'000 + index); }

// There is no DRAM cache, and the flash clock stands still, so only events cause checkpoints.
struct RowPlace {
  RowPlace() { environment.flash.clock = &clock; }

  Store Open() { return Unwrap(OpenStore(home + "/db", OptionsAtHome(), environment)); }
  Options OptionsAtHome() {
    if (!options.flash.devices.empty()) options.flash.devices[0].path = home + "/flash";
    std::filesystem::create_directories(home);
    return options;
  }

  void Put(const Table& table, int index, const std::string& value, WriteOptions how = {}) {
    REQUIRE_OK(table.Put(KeyOf(index), value, how));
    model[KeyOf(index)] = value;
  }
  void PutAll(Store& store, const Table& table, const std::string& prefix) {
    for (int i = 0; i < kKeys; ++i) Put(table, i, prefix + KeyOf(i));
    REQUIRE_OK(store.Flush());
  }

  // Checks the first `count` keys against the model, and returns how many flash rows served.
  uint64_t Check(const Store& store, const Table& table, int count = kKeys) {
    const uint64_t before = store.GetStatistics().flash.row_hits;
    for (int i = 0; i < count; ++i) {
      const auto expected = model.find(KeyOf(i));
      REQUIRE(table.Get(KeyOf(i)).value_or("absent") ==
              (expected == model.end() ? "absent" : expected->second));
    }
    return store.GetStatistics().flash.row_hits - before;
  }
  uint64_t Check(const Store& store) { return Check(store, store.default_table()); }

  // Leaves a closed store with every row on flash.
  void Warm() {
    Store store = Open();
    PutAll(store, store.default_table(), "first");
    Check(store);
  }

  // Goes on with a copy of the files as they are now, which is what kill -9 would leave.
  void Crash() {
    const std::string copy = home + "+";
    ReplaceWithCopy(copy, home);
    home = copy;
  }

  ScratchDirectory scratch;
  std::string home = scratch / "home";
  ManualClock clock;
  Options options = WithFlash("");
  StoreEnvironment environment;
  Rows model;
};

}  // namespace warmstone
