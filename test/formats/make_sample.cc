// Writes the sample store into DIRECTORY/db, and its flash into DIRECTORY/flash.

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

void Make(const std::string& directory) {
  std::filesystem::create_directories(directory);
  Store store = Must(Store::Open(directory + "/db", OptionsFor(directory)));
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
  Must(store.Close());
  std::filesystem::remove(directory + "/db/LOG");
}

}  // namespace
}  // namespace warmstone::sample

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: make_sample DIRECTORY\n");
    return 2;
  }
  warmstone::sample::Make(argv[1]);
  return 0;
}
