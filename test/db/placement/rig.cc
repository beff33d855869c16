#include "test/db/placement/rig.h"

#include <set>

#include "util/errors.h"

namespace warmstone {

namespace fs = std::filesystem;

PlacementRig::PlacementRig(DiskFault fault)
    : root(fs::canonical(scratch.path())), disk(std::make_shared<FailingDisk>(fault)) {}

Status PlacementRig::TryToOpen() {
  store.reset();
  Result<Store> opened = OpenStore(path, options, environment);
  WARMSTONE_RETURN_IF_ERROR(opened.status());
  store = *std::move(opened);
  orders = store->OpenTable("orders").value_or({});
  return {};
}

void PlacementRig::Open() { REQUIRE_OK(TryToOpen()); }

void PlacementRig::Close() { REQUIRE_OK(store->Close()); }

void PlacementRig::Start(const std::string& directory) {
  Open();
  orders = Unwrap(store->CreateTable("orders", {.directory = directory}));
  for (int file = 0; file < 3; ++file) WriteFile();
  Write();
}

void PlacementRig::Write() {
  Batch batch;
  for (int row = writes++ % 3; row < 90; row += 3) {
    const std::string key = std::to_string(row);
    batch.Put(orders, key, rows[key] = key + " of write " + std::to_string(writes));
  }
  batch.Put("writes", std::to_string(writes));
  REQUIRE_OK(store->Write(batch, kDurableWrite));
}

void PlacementRig::WriteFile() {
  Write();
  REQUIRE_OK(store->Flush());
}

void PlacementRig::CheckRows(const Store& other) const {
  const Table table = Unwrap(other.OpenTable("orders"));
  REQUIRE(RowsOf(table.NewCursor()) == rows);
  Rows got;
  for (const auto& [key, value] : rows) got[key] = table.Get(key).value_or("failed");
  REQUIRE(got == rows);
  REQUIRE(Unwrap(other.Get("writes")) == std::to_string(writes));
}

int CountFiles(const std::string& directory, const std::string& extension) {
  int count = 0;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory, missing)) {
    if (!entry.is_symlink() && entry.is_regular_file() &&
        entry.path().string().ends_with(extension))
      ++count;
  }
  return count;
}

int CountOpenFiles(const std::string& directory, const std::string& extension) {
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    const std::string file = fs::read_symlink(entry, closed);
    if (file.starts_with(directory + "/") && file.find(extension) != file.npos) ++count;
  }
  return count;
}

void CheckNoOrphans(const std::string& path, const std::vector<std::string>& directories) {
  std::set<std::string> linked;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    REQUIRE_FALSE(entry.path().filename().string().starts_with("WARMSTONE.draft"));
    if (entry.is_symlink()) linked.insert(fs::read_symlink(entry));
  }
  std::set<std::string> placed;
  for (const std::string& directory : directories) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory, missing)) {
      if (entry.is_directory()) REQUIRE(fs::exists(entry.path() / "OWNER"));
      if (entry.is_regular_file() && entry.path().filename() != "LOCK") placed.insert(entry.path());
    }
  }
  REQUIRE(placed == linked);
}

}  // namespace warmstone
