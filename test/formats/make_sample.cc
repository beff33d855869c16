// Writes the sample store into DIRECTORY/db, and its flash into DIRECTORY/flash. The folder
// DIRECTORY/placed gets the same rows with a table and the log placed, and a backup of those.
// DIRECTORY/kinds is a store with counters, expiry, a table format, and large values of which one
// has been erased.

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "test/formats/sample.h"
#include "warmstone/store.h"

namespace warmstone::sample {
namespace {

void Must(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "make_sample: %s\n", status.ToString().c_str());
  std::_Exit(1);
}

template <typename T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

void Fill(Store& store) {
  // So that the tables' ids have a gap.
  Must(store.CreateTable("dropped"));
  Must(store.DropTable("dropped"));
  std::vector<Table> tables;
  for (const TableSpec& spec : kTables) {
    const Table& table = tables.emplace_back(
        tables.empty() ? store.default_table() : Must(store.CreateTable(spec.name, {spec.policy})));
    for (int key = 0; key < kKeys; ++key) Must(table.Put(Key(key), FirstValue(spec.name, key)));
  }
  Must(store.Flush());

  for (const Table& table : tables) {
    Cursor cursor = table.NewCursor();
    for (cursor.SeekToFirst(); cursor.valid();) cursor.Next();
    Must(cursor.status());
    for (int key = 0; key < kRowsEnd; ++key) Must(table.Get(Key(key)));
  }

  Batch batch;
  for (const Table& table : tables) {
    for (int key = 0; key < kDeletedEnd; ++key) {
      const std::optional<std::string> value = FinalValue(table.name(), key);
      value ? batch.Put(table, Key(key), *value) : batch.Delete(table, Key(key));
    }
    batch.DeleteRange(table, Key(kDeletedEnd), Key(kRangeDeletedEnd));
  }
  Must(store.Write(batch));
}

void MakeWithFlash(const std::string& directory) {
  std::filesystem::create_directories(directory);
  Store store = Must(Store::Open(directory + "/db", OptionsFor(directory)));
  Fill(store);
  Must(store.Close());
  std::filesystem::remove(directory + "/db/LOG");
}

void MakePlaced(const std::string& directory) {
  std::filesystem::create_directories(directory);
  Options options;
  options.wal_directory = directory + "/log";
  Store store = Must(Store::Open(directory + "/db", options));
  Fill(store);
  Must(Must(store.OpenTable(kPlacedTable)).MoveTo(directory + "/tables"));
  Must(store.Backup(directory + "/backup"));
  // That has flushed, and one answer should depend on the placed log.
  Must(store.Delete(Key(0)));
  Must(store.Flush());
  Must(store.Put(Key(0), FinalValue(kTables[0].name, 0).value_or("")));
  Must(store.Close());
  std::filesystem::remove(directory + "/db/LOG");
}

void MakeKinds(const std::string& directory) {
  Store store = Must(Store::Open(directory));
  const Table views = Must(store.CreateTable("views", {.counters = true}));
  const Table sessions =
      Must(store.CreateTable("sessions", {.expire_after = std::chrono::hours(1)}));
  const Table mail = Must(store.CreateTable("mail", {.format = kMailFormat}));
  for (const char* key : {"ann/1", "bob/1", "cat/1"}) Must(mail.Put(key, LargeValue(key[0])));
  Must(views.Add("home", 300));
  Must(store.Flush());
  Must(mail.Erase({"bob/", "bob0"}));
  Must(views.Add("home", -42));
  Must(sessions.PutUntil("expired", "value", ExpiryTime(std::chrono::seconds(1))));
  Must(sessions.PutUntil("lasting", "value", kLastingUntil));
  Must(store.Close());
  std::filesystem::remove(directory + "/LOG");
}

}  // namespace
}  // namespace warmstone::sample

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: make_sample DIRECTORY\n");
    return 2;
  }
  warmstone::sample::MakeWithFlash(argv[1]);
  warmstone::sample::MakePlaced(std::string(argv[1]) + "/placed");
  warmstone::sample::MakeKinds(std::string(argv[1]) + "/kinds");
  return 0;
}
