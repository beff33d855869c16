// Opens a store with a flash cache, writes a few keys and reads them back.
#include <warmstone/store.h>

#include <iostream>

namespace {

int Fail(const warmstone::Status& status) {
  std::cerr << status.ToString() << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: quickstart DATA_DIRECTORY FLASH_DIRECTORY\n";
    return 2;
  }

  // The data lives on the slow disk. Flash holds only copies of what is read often.
  warmstone::Options options;
  options.flash.devices = {{.path = argv[2], .size_bytes = 64 * warmstone::kMiB}};
  auto store = warmstone::Store::Open(argv[1], options);
  if (!store.ok()) return Fail(store.status());

  if (auto status = store->Put("planet/3", "Earth"); !status.ok()) return Fail(status);
  auto value = store->Get("planet/3");
  if (!value.ok()) return Fail(value.status());
  std::cout << "The third planet is " << *value << '\n';

  // A batch is written whole or not at all. A durable write survives a power loss.
  warmstone::Batch batch;
  batch.Put("planet/1", "Mercury");
  batch.Put("planet/2", "Venus");
  batch.Put("star/1", "Sun");
  auto written = store->Write(batch, {.durability = warmstone::Durability::kDurable});
  if (!written.ok()) return Fail(written);

  // A cursor walks the keys in order. '0' is the byte after '/'.
  auto cursor = store->NewCursor({.lower_bound = "planet/", .upper_bound = "planet0"});
  for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
    std::cout << cursor.key() << " = " << cursor.value() << '\n';
  }
  if (!cursor.status().ok()) return Fail(cursor.status());

  auto closed = store->Close();
  return closed.ok() ? 0 : Fail(closed);
}
