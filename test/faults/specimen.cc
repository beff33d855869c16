#include "test/faults/specimen.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "test/support/copy_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

constexpr int kRowsPerLoad = 24;

std::string SpecimenKey(int index) { return "key" + std::to_string(100 + index); }

}  // namespace

void Damage::Do(const std::string& directory) const {
  const std::string path = directory + "/" + file;
  std::string bytes = ReadWholeFile(path);
  switch (kind) {
    case Kind::kFlip: bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << bit)); break;
    case Kind::kCut: bytes.resize(offset); break;
    case Kind::kZeros:
      std::fill_n(&bytes[offset], std::min<size_t>(64, bytes.size() - offset), 0);
      break;
    case Kind::kRemoval: std::filesystem::remove(path); return;
    case Kind::kRemovalOfPlaced: std::filesystem::remove(std::filesystem::canonical(path)); return;
  }
  WriteWholeFile(path, bytes);
}

std::string Damage::ToString() const {
  constexpr std::array kNames = {"a flip of", "a cut of", "zeros in", "the removal of",
                                 "the removal of the placed"};
  return std::string(kNames[static_cast<int>(kind)]) + " " + file + " at " +
         std::to_string(offset) + "." + std::to_string(bit);
}

bool Damage::IsNamedIn(const std::string& text) const {
  const auto has = [&](const std::string& name) { return text.find(name) != std::string::npos; };
  return has(file) || (file.starts_with("WARMSTONE.site-") && has("/OWNER"));
}

Options Specimen::StoreOptions() {
  return {.block_bytes = 128,
          .record_workload = false,
          .rocksdb_options = "level0_file_num_compaction_trigger=10"};
}

Specimen::Specimen(const ScratchDirectory& scratch, Ending ending, bool placed)
    : db_(scratch / "db"), ssd_(scratch / "ssd") {
  std::filesystem::create_directory(ssd_);
  Options options = StoreOptions();
  if (placed) options.wal_directory = ssd_;
  Store store = Unwrap(Store::Open(db_, options));
  Fill(store, placed);
  synced_rows_ = rows_;
  const auto [log, contents] = *FilesOf(db_, ".log").rbegin();
  REQUIRE_OK(store.Put("unsynced", "tail"));
  rows_["default"][keys_.emplace_back("unsynced")] = "tail";
  if (ending == Ending::kClosed) {
    REQUIRE_OK(store.Close());
  } else {
    log_ = log;
    synced_log_bytes_ = contents.size();
  }
  for (const std::string& directory : {db_, ssd_}) ReplaceWithCopy(directory + ".kept", directory);
  std::filesystem::remove(db_ + ".kept/LOG");
  REQUIRE_OK(store.Close());
  Reset();
}

void Specimen::Fill(Store& store, bool placed) {
  const Table other = Unwrap(store.CreateTable("other", {CachePolicy::kKeep, placed ? ssd_ : ""}));
  Rows& rows = rows_["default"];
  for (int first = 0; first < 3 * kRowsPerLoad; first += kRowsPerLoad) {
    BulkLoad load = store.default_table().NewBulkLoad();
    for (int i = first; i < first + kRowsPerLoad; ++i) {
      const std::string& key = keys_.emplace_back(SpecimenKey(i));
      REQUIRE_OK(load.Add(key, rows[key] = "loaded " + key));
    }
    REQUIRE_OK(load.Commit());
  }
  for (int round = 0; round < 3; ++round) {
    const int deleted = 20 + 20 * round;
    REQUIRE_OK(store.DeleteRange(SpecimenKey(deleted), SpecimenKey(deleted + 8)));
    rows.erase(rows.lower_bound(SpecimenKey(deleted)), rows.lower_bound(SpecimenKey(deleted + 8)));
    for (int i = round; i < 3 * kRowsPerLoad - 1; i += 6) {
      const std::string key = SpecimenKey(i);
      Batch batch;
      batch.Put(key, rows[key] = "round " + std::to_string(round) + " of " + key);
      batch.Put(other, key, rows_["other"][key] = "other " + key);
      if (i % 4 == 0) {
        batch.Delete(SpecimenKey(i + 1));
        rows.erase(SpecimenKey(i + 1));
      }
      REQUIRE_OK(store.Write(batch, kDurableWrite));
    }
    if (round < 2) REQUIRE_OK(store.Flush());
  }
}

bool Specimen::HitsOnlyTail(const Damage& damage) const {
  return damage.file == log_ && damage.offset >= synced_log_bytes_;
}

std::vector<Damage> Specimen::ListDamages(uint64_t stride_bytes) const {
  if (const char* const given = std::getenv("WARMSTONE_STRIDE")) stride_bytes = std::stoul(given);
  std::mt19937_64 random(TestSeed());
  std::vector<Damage> damages;
  for (const auto& [file, contents] : FilesOf(db_)) {
    damages.push_back({file});
    if (std::filesystem::is_symlink(db_ + "/" + file)) {
      damages.push_back({file, Damage::Kind::kRemovalOfPlaced});
    }
    const auto add = [&, name = file, bytes = contents.size()](Damage::Kind kind, uint64_t stride) {
      for (uint64_t at = random() % std::min<uint64_t>(stride, bytes); at < bytes; at += stride) {
        damages.push_back({name, kind, at, static_cast<int>(random() % 8)});
      }
    };
    if (contents.empty()) continue;
    if (file == "CURRENT") damages.push_back({file, Damage::Kind::kCut, 0});
    // No checksum covers the value of this property.
    if (const size_t at = contents.find("global_seqno"); at != std::string::npos) {
      damages.push_back({file, Damage::Kind::kFlip, at + 15});
    }
    // These two are mostly names that nothing reads, and blanks.
    const bool sparse = file.starts_with("OPTIONS") || file.ends_with(".synced");
    const uint64_t stride = stride_bytes * (sparse ? 8 : 1);
    add(Damage::Kind::kFlip, stride);
    add(Damage::Kind::kCut, 8 * stride + 1);
    add(Damage::Kind::kZeros, 8 * stride + 3);
  }
  return damages;
}

void Specimen::Reset() const {
  for (const std::string& directory : {db_, ssd_}) ReplaceWithCopy(directory, directory + ".kept");
}

}  // namespace warmstone
