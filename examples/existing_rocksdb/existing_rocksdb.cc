// An ordinary RocksDB program that gains a flash tier in three lines. Run it twice: the second run
// reads from flash what the first read from the disk.
//
//   existing_rocksdb DATABASE_DIRECTORY FLASH_DIRECTORY

#include <rocksdb/db.h>
#include <warmstone/rocksdb.h>

#include <iostream>
#include <memory>
#include <string>

namespace {

constexpr int kRows = 20'000;

// Of RocksDB's status or Warmstone's.
int Fail(const auto& status) {
  std::cerr << status.ToString() << '\n';
  return 1;
}

rocksdb::Status Open(const rocksdb::Options& options, const std::string& directory,
                     std::unique_ptr<rocksdb::DB>& db) {
#if ROCKSDB_MAJOR >= 10
  return rocksdb::DB::Open(options, directory, &db);
#else
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = rocksdb::DB::Open(options, directory, &opened);
  db.reset(opened);
  return status;
#endif
}

std::string KeyOf(int row) { return "order/" + std::to_string(row); }

rocksdb::Status LoadUnlessLoaded(rocksdb::DB& db) {
  std::string value;
  rocksdb::Status status = db.Get({}, KeyOf(0), &value);
  if (!status.IsNotFound()) return status;
  rocksdb::WriteBatch batch;
  for (int row = 0; row < kRows; ++row) batch.Put(KeyOf(row), std::string(200, 'x'));
  status = db.Write({}, &batch);
  return status.ok() ? db.Flush({}) : status;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: existing_rocksdb DATABASE_DIRECTORY FLASH_DIRECTORY\n";
    return 2;
  }
  rocksdb::Options options;
  options.create_if_missing = true;

  // The three lines.
  auto flash = warmstone::FlashTier::Open({.devices = {{argv[2], 32 * warmstone::kMiB}}});
  const warmstone::Status attached = flash.ok() ? flash->Attach(options) : flash.status();
  if (!attached.ok()) return Fail(attached);

  std::unique_ptr<rocksdb::DB> db;
  rocksdb::Status status = Open(options, argv[1], db);
  if (status.ok()) status = LoadUnlessLoaded(*db);
  std::string value;
  for (int i = 0; i < kRows && status.ok(); ++i) {
    status = db->Get({}, KeyOf(i * 7919 % kRows), &value);
  }
  if (!status.ok()) return Fail(status);

  const warmstone::Statistics statistics = flash->GetStatistics();
  std::cout << "flash hits: " << statistics.flash.hits << '\n'
            << "disk reads: " << statistics.disk.reads << '\n';
}
