// Usage: victim_program DIRECTORY WAY DATABASE...
//
// Opens the databases together, behind the secondary cache DIRECTORY/flash, and fills those that
// are new. The one named "encrypted" is. Then prints a line for each: "refused", or whether its
// first and its last pass over all rows were "warm", "cold" or "mixed".

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/env_encryption.h>
#include <rocksdb/secondary_cache.h>
#include <rocksdb/statistics.h>
#include <rocksdb/table.h>

#include <cstdlib>
#include <iostream>
#include <list>
#include <optional>
#include <random>
#include <span>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "warmstone/rocksdb.h"

namespace warmstone {
namespace {

constexpr int kRows = 200;
// Of a value, which so has a block to itself, and of a block cache with room for a few.
constexpr size_t kValueBytes = 5000;
constexpr size_t kDramBytes = 32 * kKiB;

template <typename Outcome>
void Must(const Outcome& status) {
  if (status.ok()) return;
  std::cerr << status.ToString() << "\n";
  std::_Exit(1);
}

// Does not compress.
std::string ValueOf(int row) {
  std::mt19937 random(row);
  std::string value = "readable value";
  while (value.size() < kValueBytes) value += static_cast<char>(random());
  return value;
}

class Database {
 public:
  Database(const std::string& path, bool encrypted, std::string_view way, const std::string& uri,
           const std::optional<FlashTier>& tier) {
    options_.create_if_missing = true;
    options_.statistics = rocksdb::CreateDBStatistics();
    const bool encrypts_last = way == "attach, then encrypt";
    if (encrypted && !encrypts_last) Encrypt();
    status_ = Connect(way, uri, tier);
    if (encrypted && encrypts_last) Encrypt();
    if (status_.ok()) status_ = Open(path);
  }

  std::string Report() {
    if (status_.message().find("encrypted database") != std::string::npos) return "refused";
    Must(status_);
    if (db_->GetLatestSequenceNumber() == 0) {
      for (int row = 0; row < kRows; ++row) Must(db_->Put({}, std::to_string(row), ValueOf(row)));
      Must(db_->Flush({}));
    }
    const std::string first = Pass();
    Pass();
    return first + ", then " + Pass();
  }

 private:
  void Encrypt() {
    std::shared_ptr<rocksdb::EncryptionProvider> provider;
    Must(rocksdb::EncryptionProvider::CreateFromString({}, "CTR://test", &provider));
    env_.reset(rocksdb::NewEncryptedEnv(options_.env, provider));
    options_.env = env_.get();
  }

  Status Connect(std::string_view way, const std::string& uri,
                 const std::optional<FlashTier>& tier) {
    rocksdb::LRUCacheOptions lru;
    lru.capacity = kDramBytes;
    lru.num_shard_bits = 0;
    Status status;
    if (!tier) {
      rocksdb::ConfigOptions config;
      if (way == "by name, with the Env") config.env = options_.env;
      status =
          FromRocksDb(rocksdb::SecondaryCache::CreateFromString(config, uri, &lru.secondary_cache));
    } else if (way == "new secondary cache") {
      lru.secondary_cache = tier->NewSecondaryCache().value_or(nullptr);
    }
    rocksdb::BlockBasedTableOptions table;
    table.block_cache = rocksdb::NewLRUCache(lru);
    options_.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    if (!tier || !way.starts_with("attach")) return status;
    rocksdb::ColumnFamilyOptions& family = options_;
    return way == "attach a column family" ? tier->Attach(family) : tier->Attach(options_);
  }

  Status Open(const std::string& path) {
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    auto db = OpenRocksDb(OpenAs::kPrimary, options_, path, {{"default", options_}}, handles);
    for (rocksdb::ColumnFamilyHandle* handle : handles) delete handle;
    if (!db.ok()) return db.status();
    db_ = *std::move(db);
    return {};
  }

  std::string Pass() {
    for (int row = 0; row < kRows; ++row) {
      std::string value;
      Must(db_->Get({}, std::to_string(row), &value));
      if (value != ValueOf(row)) Must(Status(StatusCode::kCorruption, "a wrong value"));
    }
    const uint64_t hits =
        options_.statistics->getAndResetTickerCount(rocksdb::SECONDARY_CACHE_HITS);
    if (hits == 0) return "cold";
    return hits >= kRows * 9 / 10 ? "warm" : "mixed";
  }

  std::unique_ptr<rocksdb::Env> env_;
  rocksdb::Options options_;
  std::unique_ptr<rocksdb::DB> db_;
  Status status_;
};

void Run(const std::string& directory, std::string_view way, std::span<char*> names) {
  const std::string uri = "id=warmstone;size=16M;admission=all;path=" + directory + "/flash";
  std::optional<FlashTier> tier;
  if (!way.starts_with("by name")) {
    const Result<FlashOptions> options = FlashOptions::Parse(uri + ";mode=victim");
    Must(options.status());
    const Result<FlashTier> opened = FlashTier::Open(*options);
    Must(opened.status());
    tier = *opened;
  }
  std::list<Database> databases;
  for (const std::string name : names) {
    databases.emplace_back(directory + "/" + name, name == "encrypted", way, uri, tier);
  }
  for (Database& database : databases) std::cout << database.Report() << "\n";
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  warmstone::Run(argv[1], argv[2], {argv + 3, argv + argc});
  return 0;
}
