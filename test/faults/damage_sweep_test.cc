// Damages each part of each file of a store, and reads it in every way.

#include <algorithm>
#include <filesystem>

#include "db/store/core/store_environment.h"
#include "db/store/repair/repair.h"
#include "test/faults/specimen.h"
#include "test/support/failing_disk.h"

namespace warmstone {
namespace {

// Every outcome must be the right answer, or an error that names the damaged file.
class Examination {
 public:
  Examination(const Specimen& specimen, const ScratchDirectory& scratch, Damage damage)
      : specimen_(specimen),
        damage_(std::move(damage)),
        db_(scratch / "db"),
        backup_(scratch / "backup") {
    specimen.Reset();
    damage_.Do(db_);
  }

  // Returns whether anything was refused.
  bool ReadInEveryWay() {
    const Result<CheckResult> checked = Store::CheckDirectory(db_);
    if (Passes(checked.status())) {
      for (const DamagedFile& file : checked->damaged)
        CHECK(damage_.IsNamedIn(file.path + file.problem.message()));
    }
    refused_ = false;
    for (const bool read_only : {true, false}) {
      CAPTURE(read_only);
      Result<Store> store = Open(db_, read_only);
      if (!Passes(store.status())) continue;
      Read(*store);
      BackUp(*store);
      if (!read_only && Passes(store->Compact())) Read(*store);
    }
    // A failed compaction has lost nothing.
    if (const Result<Store> store = Open(db_, true); Passes(store.status())) Read(*store);
    if (refused_ && !damage_.is_of_options()) CHECK((!checked.ok() || !checked->sound()));
    return refused_;
  }

  // Afterwards the store is sound, and each row is right or within a loss that was reported.
  void Repair() {
    specimen_.Reset();
    damage_.Do(db_);
    const Rows files_before = FilesOf(db_);
    const Result<RepairResult> repaired = RepairFiles(db_, Specimen::StoreOptions(), environment_);
    // One bit can make a version look newer.
    if (damage_.file.starts_with("WARM") && CodeOf(repaired) == StatusCode::kNotSupported) return;
    const RepairResult result = Unwrap(repaired);
    REQUIRE_FALSE(result.losses.empty());
    CHECK(damage_.IsNamedIn(DescribeLoss(result.losses.front())));
    if (files_before.contains(damage_.file) && !damage_.file.starts_with("WARMSTONE.")) {
      CHECK(FilesOf(result.kept_directory)[damage_.file] == files_before.at(damage_.file));
    }
    Store store = Unwrap(Open(db_, false));
    CHECK(Unwrap(store.Check()).sound());
    for (const auto& [table, rows] : specimen_.rows()) {
      const Rows found = RowsOf(Unwrap(store.OpenTable(table)).NewCursor());
      for (const std::string& key : specimen_.keys()) {
        const std::string value = Unwrap(store.OpenTable(table)).Get(key).value_or("");
        REQUIRE(value == ValueIn(found, key));
        CAPTURE(table, key);
        if (!IsReportedLost(result, table, key)) REQUIRE(value == ValueIn(rows, key));
      }
    }
    CHECK_OK(store.Compact());
  }

 private:
  static std::string ValueIn(const Rows& rows, const std::string& key) {
    return rows.contains(key) ? rows.at(key) : "";
  }

  static bool IsReportedLost(const RepairResult& result, const std::string& table,
                             const std::string& key) {
    return std::ranges::any_of(result.losses, [&](const Loss& loss) {
      if (loss.what == "nothing") return false;
      if (loss.path.ends_with(".log")) return true;
      if (loss.table != table) return false;
      return key >= loss.first_key.value_or(key) && key <= loss.last_key.value_or(key);
    });
  }

  Result<Store> Open(const std::string& path, bool read_only) const {
    Options options = Specimen::StoreOptions();
    options.read_only = read_only;
    return OpenStore(path, options, environment_);
  }

  bool Passes(const Status& status) {
    if (status.ok()) return true;
    if (!damage_.IsNamedIn(status.message()))
      FAIL_CHECK("it is not named in: " << status.ToString());
    // A damaged name of a comparator, or a version, looks like one that we lack.
    const bool is_text = damage_.is_of_options() || damage_.file.starts_with("WARM");
    if (!is_text) CHECK(status.code() == StatusCode::kCorruption);
    refused_ = true;
    return false;
  }

  void Read(const Store& store) {
    const bool lost_tail = specimen_.HitsOnlyTail(damage_) && store.Get("unsynced").not_found();
    for (const auto& [name, rows] : lost_tail ? specimen_.synced_rows() : specimen_.rows()) {
      CAPTURE(name);
      CHECK((name == "other") == (Unwrap(store.OpenTable(name)).policy() == CachePolicy::kKeep));
      const Table table = Unwrap(store.OpenTable(name));
      // Without the cache first, so that each way meets the disk.
      for (const bool fill : {false, true}) {
        Walk(table.NewCursor({.fill_dram_cache = fill}), rows);
        Walk(table.NewCursor({.readahead_bytes = 4096, .fill_dram_cache = fill}), rows);
      }
      const std::vector<std::string_view> keys(specimen_.keys().begin(), specimen_.keys().end());
      const std::vector<Result<std::string>> values = table.MultiGet(keys);
      for (size_t i = 0; i < keys.size(); ++i) {
        const std::string& key = specimen_.keys()[i];
        Judge(values[i], rows, key);
        Judge(table.Get(key), rows, key);
        if (i % 5 == 0) SeekAndTurn(table.NewCursor(), rows, key);
      }
    }
  }

  void Judge(const Result<std::string>& value, const Rows& rows, const std::string& key) {
    if (!value.not_found() && !Passes(value.status())) return;
    if (value.value_or("") != ValueIn(rows, key)) FAIL("a wrong value for " << key);
  }

  // Returns whether the cursor can go on.
  bool IsAt(const Cursor& cursor, const Rows& rows, Rows::const_iterator expected) {
    if (!Passes(cursor.status())) return false;
    if (cursor.valid() != (expected != rows.end()) ||
        (cursor.valid() &&
         (cursor.key() != expected->first || cursor.value() != expected->second))) {
      FAIL("the cursor is wrongly at '" << cursor.key() << "', with '" << cursor.value() << "'");
    }
    return cursor.valid();
  }

  static Rows::const_iterator Before(const Rows& rows, Rows::const_iterator place) {
    return place == rows.begin() ? rows.end() : std::prev(place);
  }

  // The same cursor goes back, even after an error.
  void Walk(Cursor cursor, const Rows& rows) {
    cursor.SeekToFirst();
    for (auto row = rows.begin(); IsAt(cursor, rows, row); ++row) cursor.Next();
    cursor.SeekToLast();
    for (auto row = std::prev(rows.end()); IsAt(cursor, rows, row); row = Before(rows, row)) {
      cursor.Prev();
    }
  }

  void SeekAndTurn(Cursor cursor, const Rows& rows, const std::string& key) {
    cursor.Seek(key);
    if (IsAt(cursor, rows, rows.lower_bound(key))) {
      cursor.Prev();
      IsAt(cursor, rows, Before(rows, rows.lower_bound(key)));
    }
    cursor.SeekForPrev(key);
    if (IsAt(cursor, rows, Before(rows, rows.upper_bound(key)))) {
      cursor.Next();
      IsAt(cursor, rows, rows.upper_bound(key));
    }
  }

  void BackUp(Store& store) {
    std::filesystem::remove_all(backup_);
    if (!Passes(store.Backup(backup_))) return;
    const bool refused_before = std::exchange(refused_, false);
    Read(Unwrap(Open(backup_, true)));
    CHECK_FALSE(refused_);
    refused_ = refused_before;
  }

  const Specimen& specimen_;
  const Damage damage_;
  const std::string db_;
  const std::string backup_;
  const StoreEnvironment environment_{
      std::make_shared<FailingDisk>(DiskFault::kFull)};  // No syncs.
  bool refused_ = false;
};

TEST_CASE("damage anywhere gives the right answer or names its file, and is repaired") {
  const auto ending = GENERATE(Specimen::Ending::kClosed, Specimen::Ending::kKilled);
  const ScratchDirectory scratch;
  const bool placed = GENERATE(false, true);
  CAPTURE(placed);
  const Specimen specimen(scratch, ending, placed);
  int refusals = 0;
  for (const Damage& damage : specimen.ListDamages(307)) {
    INFO(damage.ToString() << (ending == Specimen::Ending::kKilled ? ", killed" : ", closed"));
    Examination examination(specimen, scratch, damage);
    const bool refused = examination.ReadInEveryWay();
    if (damage.file.ends_with(".log") && ending == Specimen::Ending::kClosed) CHECK_FALSE(refused);
    if (specimen.HitsOnlyTail(damage) || damage.file.ends_with(".synced")) CHECK_FALSE(refused);
    if (refused && !damage.is_of_options()) examination.Repair();
    refusals += refused ? 1 : 0;
  }
  CHECK(refusals > 30);
}

}  // namespace
}  // namespace warmstone
