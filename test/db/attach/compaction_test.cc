// How much of its warmth a database keeps through a full compaction, under Zipf 0.99 with a sixth
// of the data's size in flash.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

#include "test/db/attach/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

class ZipfWork {
 public:
  explicit ZipfWork(int rows) : by_rank_(rows) {
    std::iota(by_rank_.begin(), by_rank_.end(), 0);
    std::shuffle(by_rank_.begin(), by_rank_.end(), random_);
    std::vector<double> weights(rows);
    for (int rank = 0; rank < rows; ++rank) weights[rank] = std::pow(rank + 1, -0.99);
    ranks_ = {weights.begin(), weights.end()};
  }

  // Puts every `step`th row, and compacts everything.
  void Write(rocksdb::DB& db, size_t step) {
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    std::array<uint64_t, 25> value{};  // 200 bytes, of which half are random.
    for (size_t row = 0; row < by_rank_.size(); row += step) {
      std::generate_n(value.begin(), 12, std::ref(random_));
      const rocksdb::Slice bytes(reinterpret_cast<const char*>(value.data()), sizeof value);
      if (!db.Put(unlogged, KeyOf(static_cast<int>(row)), bytes).ok()) FAIL("a Put failed");
    }
    REQUIRE_DONE(db.CompactRange({}, nullptr, nullptr));
  }

  // Inserts rows of many sizes among the others, and deletes some that it inserted before.
  void Churn(rocksdb::DB& db) {
    rocksdb::WriteBatch batch;
    for (size_t i = 0; i < inserted_.size(); i += 2) batch.Delete(inserted_[i]);
    inserted_.resize(by_rank_.size() / 50);
    for (std::string& key : inserted_) {
      key = KeyOf(static_cast<int>(random_() % by_rank_.size())) + "+";
      batch.Put(key, std::string(random_() % 400, 'v'));
    }
    REQUIRE_DONE(db.Write({}, &batch));
  }

  double DiskReadsPerGet(const Rig& rig, rocksdb::DB& db, int gets) {
    std::string value;
    const uint64_t reads = rig.DiskReadsOf([&] {
      for (int i = 0; i < gets; ++i) {
        if (!db.Get({}, KeyOf(by_rank_[ranks_(random_)]), &value).ok()) FAIL("a Get failed");
      }
    });
    return static_cast<double>(reads) / gets;
  }

 private:
  std::mt19937_64 random_{TestSeed()};
  std::vector<int> by_rank_;
  std::vector<std::string> inserted_;
  std::discrete_distribution<int> ranks_;
};

void CheckWarmthAfterCompaction(Way way, int scale, int warming_gets) {
  const int measured_gets = 2500 * scale;
  Rig rig;
  rig.table.block_size = 4096;
  rig.dram_bytes = 512 * kKiB * scale;
  rocksdb::Options options = rig.PlainOptions();
  options.compression = rocksdb::kLZ4Compression;
  options.write_buffer_size = 64 * kMiB;
  options.target_file_size_base = 4 * kMiB * scale;
  ZipfWork work(250'000 * scale);

  Db db = OpenDb(options, rig.path);
  work.Churn(*db);
  work.Write(*db, 1);
  work.DiskReadsPerGet(rig, *db, measured_gets);
  const double without = work.DiskReadsPerGet(rig, *db, 4 * measured_gets);
  db.reset();

  rig.flash_settings = "size=" + std::to_string(4 * scale) + "M";
  db = OpenDb(rig.WithFlash(way, options), rig.path);
  work.DiskReadsPerGet(rig, *db, warming_gets);
  const double before = work.DiskReadsPerGet(rig, *db, 4 * measured_gets);
  work.Churn(*db);
  work.Write(*db, 100);
  const double after = work.DiskReadsPerGet(rig, *db, measured_gets);

  const double kept = (without - after) / (without - before);
  std::printf("disk reads per Get: %.3f without flash, %.3f with, %.3f after compaction (%.0f%%)\n",
              without, before, after, 100 * kept);
  CHECK(before < 0.8 * without);
  CHECK(after <= 1.25 * before);
  CHECK(kept >= 2.0 / 3);
}

TEST_CASE("a database keeps two thirds of its saving through a full compaction") {
  CheckWarmthAfterCompaction(GENERATE(Way::kAttached, Way::kFileSystemByName), 1, 120'000);
}

TEST_CASE("the same with two million rows", "[.large]") {
  CheckWarmthAfterCompaction(GENERATE(Way::kAttached, Way::kFileSystemByName), 8, 3'000'000);
}

}  // namespace
}  // namespace warmstone
