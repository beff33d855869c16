// Rows through a Store whose flash is still loading its index.

#include <chrono>
#include <random>
#include <set>
#include <thread>

#include "test/db/rows/row_place.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

class SlowReads final : public Device {
 public:
  explicit SlowReads(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  const std::string& name() const override { return device_->name(); }
  uint64_t size_bytes() const override { return device_->size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into) override {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    return device_->Read(offset, into);
  }
  Status Write(uint64_t offset, std::string_view bytes) override {
    return device_->Write(offset, bytes);
  }
  Status Sync() override { return device_->Sync(); }

 private:
  const std::unique_ptr<Device> device_;
};

// Every row is on flash, and the index has been saved in several pieces.
struct LoadingPlace : RowPlace {
  static constexpr int kRows = 2000;
  static constexpr int kRangeRows = 8;

  LoadingPlace() {
    options.block_bytes = kKiB;
    for (int end = kRows / 4; end <= kRows; end += kRows / 4) {
      Store store = Open();
      for (int i = end - kRows / 4; i < end; ++i) Put(store.default_table(), i, "first" + KeyOf(i));
      REQUIRE_OK(store.Flush());
      Check(store, store.default_table(), end);
    }
  }

  static bool IsLoading(const Store& store) {
    return store.GetStatistics().flash.devices_loading > 0;
  }

  void ChangeSome(Store& store) {
    const auto pick = [this] { return static_cast<int>(random() % (kRows - kRangeRows)); };
    const int put = pick();
    Put(store.default_table(), put, "version " + std::to_string(++version));
    const int deleted = pick();
    REQUIRE_OK(store.Delete(KeyOf(deleted)));
    model.erase(KeyOf(deleted));
    const int begin = pick();
    REQUIRE_OK(store.DeleteRange(KeyOf(begin), KeyOf(begin + kRangeRows)));
    model.erase(model.lower_bound(KeyOf(begin)), model.lower_bound(KeyOf(begin + kRangeRows)));
    changed.insert({put, deleted});
    for (int i = begin; i < begin + kRangeRows; ++i) changed.insert(i);
  }

  // Not all, because a Get that meets a stale row removes it, and later lives should meet some.
  void CheckSomeChanged(const Store& store) {
    for (const int index : changed) {
      if (random() % 8 != 0) continue;
      const auto expected = model.find(KeyOf(index));
      REQUIRE(store.Get(KeyOf(index)).value_or("absent") ==
              (expected == model.end() ? "absent" : expected->second));
    }
  }

  // On a flash that loads at once. Returns how many rows it served.
  uint64_t CheckAllWhenLoaded() {
    environment.flash = {.clock = &clock};
    const Store store = Open();
    REQUIRE(!IsLoading(store));
    return Check(store, store.default_table(), kRows);
  }

  std::mt19937_64 random{TestSeed()};
  std::set<int> changed;
  int version = 0;
};

// Without its thread, the load stays wherever Open() has left it.
TEST_CASE_METHOD(LoadingPlace, "a store that closes while flash loads counts and keeps every row") {
  environment.flash.background_thread = false;
  for (const uint64_t bytes : {uint64_t{0}, 8 * kKiB, 64 * kKiB}) {
    environment.flash.load_at_open_bytes = bytes;
    const Store store = Open();
    REQUIRE(IsLoading(store));
    CHECK(store.GetStatistics().flash.rows == kRows);
    Check(store);
  }
  CHECK(CheckAllWhenLoaded() == kRows);
}

TEST_CASE_METHOD(LoadingPlace, "rows that change while the load is held never come back") {
  const bool crash = GENERATE(false, true);
  CAPTURE(crash);
  environment.flash.background_thread = false;
  int lives_that_ended_loading = 0;
  for (int life = 0; life < 8; ++life) {
    environment.flash.load_at_open_bytes = life % 2 == 0 ? 0 : random() % (64 * kKiB);
    Store store = Open();
    for (int round = 0; round < 3; ++round) {
      ChangeSome(store);
      CheckSomeChanged(store);
    }
    lives_that_ended_loading += IsLoading(store) ? 1 : 0;
    if (crash) Crash();
  }
  CHECK(lives_that_ended_loading > 0);
  // About one erase in 25 matches another row, and may take it along.
  CHECK(CheckAllWhenLoaded() >= kRows - changed.size() * 11 / 10);
}

TEST_CASE_METHOD(LoadingPlace, "rows that change beside a slow load never come back") {
  environment.flash.load_at_open_bytes = 0;
  environment.flash.wrap_device = [](std::unique_ptr<Device> device, size_t /*index*/) {
    return std::make_unique<SlowReads>(std::move(device));
  };
  for (int life = 0; life < 6; ++life) {
    Store store = Open();
    for (int round = 0; round < 4; ++round) {
      ChangeSome(store);
      if (random() % 8 == 0) REQUIRE_OK(store.Flush());
    }
    // The others close at once.
    if (life % 3 != 2) continue;
    while (IsLoading(store)) CheckSomeChanged(store);
    CheckSomeChanged(store);
  }
  CHECK(CheckAllWhenLoaded() >= kRows - changed.size() * 11 / 10);
}

}  // namespace
}  // namespace warmstone
