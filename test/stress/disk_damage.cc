#include "test/stress/disk_damage.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "test/stress/dice.h"
#include "warmstone/store.h"

namespace warmstone::stress {
namespace {

namespace fs = std::filesystem;

using AllRows = std::map<std::pair<std::string, std::string>, std::string>;

Result<AllRows> ReadAllRows(const Store& store) {
  AllRows rows;
  for (const std::string& name : store.TableNames()) {
    Cursor cursor = store.OpenTable(name)->NewCursor();
    for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
      rows[{name, std::string(cursor.key())}] = cursor.value();
    }
    if (!cursor.status().ok()) return cursor.status();
  }
  return rows;
}

Result<AllRows> FollowAndRead(const std::string& database, bool& opened) {
  const Result<Store> follower = Store::Open(database, {.read_only = true});
  opened = follower.ok();
  return opened ? ReadAllRows(*follower) : follower.status();
}

std::vector<fs::path> FilesWith(const std::string& database, std::string_view part_of_name) {
  std::vector<fs::path> files;
  for (const fs::path& path : fs::directory_iterator(database)) {
    if (path.filename().string().find(part_of_name) != std::string::npos) files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
}

// In place, and through a link.
void Overwrite(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string Spoilt(std::string bytes, Dice& dice) {
  const size_t place = dice.Below(static_cast<int>(bytes.size()));
  if (dice.OneIn(3)) return bytes.substr(0, place);
  bytes[place] = static_cast<char>(bytes[place] ^ (1 << dice.Below(8)));
  return bytes;
}

}  // namespace

void DamageDataDisk(Shared& shared, const Setup& setup, uint64_t seed) {
  Dice dice(seed);
  const std::string database = setup.paths.database();
  bool opened = false;
  const Result<AllRows> before = FollowAndRead(database, opened);
  if (!before.ok()) return;  // There is no store yet.
  const std::vector<fs::path> files =
      FilesWith(database, dice.Pick({".sst", ".blob", ".log", "MANIFEST"}));
  if (files.empty()) return;
  const fs::path& path = files[dice.Below(static_cast<int>(files.size()))];
  const std::string name = path.filename();
  std::ifstream file(path, std::ios::binary);
  const std::string original(std::istreambuf_iterator<char>(file), {});
  const fs::path hidden = setup.paths.root + "/hidden";
  const bool removes = original.empty() || dice.OneIn(4);
  removes ? fs::rename(path, hidden) : Overwrite(path, Spoilt(original, dice));

  const Result<AllRows> after = FollowAndRead(database, opened);
  const auto require_named = [&](const Status& status) {
    if (status.code() != StatusCode::kCorruption || status.message().find(name) == name.npos) {
      shared.Fail("with " + name + " damaged: " + status.ToString());
    }
  };
  ++shared.tally.disk_damages;
  if (!after.ok()) {
    require_named(after.status());
    if (!opened) require_named(Store::Open(database).status());
    const Result<CheckResult> checked = Store::CheckDirectory(database);
    if (checked.ok() && checked->sound()) shared.Fail("a check misses the damage to " + name);
    ++shared.tally.disk_damages_reported;
  } else if (*after != *before) {
    // Only a crash leaves anything unsynced.
    if (name.ends_with(".sst") || name.ends_with(".blob") || shared.phase == Phase::kClosed) {
      shared.Fail("damage to " + name + " changed the rows in silence");
    }
    if (name.ends_with(".log") && path == files.back() && shared.killed_at_work && !removes) {
      return shared.model.NotePowerLoss();
    }
  }
  removes ? fs::rename(hidden, path) : Overwrite(path, original);
}

}  // namespace warmstone::stress
