#include "test/db/attach/rig.h"

#include <rocksdb/convenience.h>
#include <rocksdb/env_encryption.h>

#include "cache/volume/flash_path.h"
#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "util/hash.h"

namespace warmstone {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// Of no strength at all, but no byte survives it.
class ToyCipher final : public rocksdb::BlockCipher {
 public:
  const char* Name() const override { return "ToyCipher"; }
  size_t BlockSize() override { return kBytes; }
  rocksdb::Status Encrypt(char* block) override {
    for (size_t i = 0; i < kBytes; ++i) block[i] = static_cast<char>(block[i] | 0x80);
    return rocksdb::Status::OK();
  }
  // Counter mode never decrypts.
  rocksdb::Status Decrypt(char* /*block*/) override { return rocksdb::Status::NotSupported(); }

 private:
  static constexpr size_t kBytes = 32;
};

// These tests open hundreds of databases and crash none, so they need not wait for the disk.
class UnsyncedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  UnsyncedFileSystem() : FileSystemWrapper(Default()) {}
  const char* Name() const override { return "UnsyncedFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    IOStatus status = target_->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<File>(std::move(*file));
    return status;
  }

  IOStatus NewDirectory(const std::string& /*path*/, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* directory,
                        IODebugContext* /*debug*/) override {
    *directory = std::make_unique<Directory>();
    return {};
  }

 private:
  struct File final : rocksdb::FSWritableFileOwnerWrapper {
    using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;
    IOStatus Sync(const IOOptions&, IODebugContext*) override { return {}; }
    IOStatus Fsync(const IOOptions&, IODebugContext*) override { return {}; }
  };
  struct Directory final : rocksdb::FSDirectory {
    IOStatus Fsync(const IOOptions&, IODebugContext*) override { return {}; }
    IOStatus Close(const IOOptions&, IODebugContext*) override { return {}; }
  };
};

Result<Db> Open(const rocksdb::Options& options, const std::string& path) {
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  Result<Db> db = OpenRocksDb(OpenAs::kPrimary, options, path,
                              {{rocksdb::kDefaultColumnFamilyName, options}}, handles);
  for (rocksdb::ColumnFamilyHandle* handle : handles) delete handle;
  return db;
}

}  // namespace

std::string KeyOf(int row) { return "key" + std::to_string(10'000'000 + row); }

std::string ValueOf(int row, const std::string& mark) {
  std::string value = mark;
  for (uint64_t bits = row; value.size() < 100;) value += std::to_string(bits = Mix64(bits + 1));
  return value;
}

Db OpenDb(const rocksdb::Options& options, const std::string& path) {
  return Unwrap(Open(options, path));
}

rocksdb::Status TryOpenDb(const rocksdb::Options& options, const std::string& path) {
  return ToRocksDb(Open(options, path).status());
}

void Fill(rocksdb::DB& db, const std::string& mark, rocksdb::ColumnFamilyHandle* family) {
  if (family == nullptr) family = db.DefaultColumnFamily();
  rocksdb::WriteBatch batch;
  for (int row = 0; row < kRows; ++row) batch.Put(family, KeyOf(row), ValueOf(row, mark));
  REQUIRE_DONE(db.Write({}, &batch));
  REQUIRE_DONE(db.Flush({}, family));
}

void CheckRows(rocksdb::DB& db, const std::string& mark, rocksdb::ColumnFamilyHandle* family) {
  if (family == nullptr) family = db.DefaultColumnFamily();
  int right = 0;
  for (int i = 0; i < kRows; ++i) {
    const int row = i * 149 % kRows;
    std::string value;
    right += db.Get({}, family, KeyOf(row), &value).ok() && value == ValueOf(row, mark);
  }
  REQUIRE(right == kRows);
}

std::unique_ptr<rocksdb::Env> NewEncryptingEnv(rocksdb::Env* base) {
  return std::unique_ptr<rocksdb::Env>(rocksdb::NewEncryptedEnv(
      base, rocksdb::EncryptionProvider::NewCTRProvider(std::make_shared<ToyCipher>())));
}

Rig::Rig()
    : env(rocksdb::NewCompositeEnv(
          NewMeteredFileSystem(std::make_shared<UnsyncedFileSystem>(), disk))) {
  table.block_size = 1024;
}

rocksdb::Options Rig::PlainOptions() const {
  rocksdb::BlockBasedTableOptions with_cache = table;
  with_cache.block_cache = rocksdb::NewLRUCache(dram_bytes, 0);
  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(with_cache));
  options.env = env.get();
  options.create_if_missing = true;
  options.disable_auto_compactions = true;
  options.max_file_opening_threads = 1;
  options.allow_fallocate = false;
  options.write_buffer_size = 4 * kMiB;
  return options;
}

std::string Rig::Uri() const { return "id=warmstone;" + flash_settings + ";path=" + flash_path; }

FlashOptions Rig::FlashAt(FlashMode mode) const {
  FlashOptions options = Unwrap(FlashOptions::Parse(Uri()));
  options.mode = mode;
  return options;
}

rocksdb::Options Rig::WithFlash(Way way, rocksdb::Options options) {
  named_env.reset();
  if (way == Way::kFileSystemByName) {
    rocksdb::ConfigOptions config;
    config.env = options.env;
    REQUIRE_DONE(rocksdb::Env::CreateFromUri(config, "", Uri(), &options.env, &named_env));
  } else if (way != Way::kNoFlash) {
    const FlashMode mode = way == Way::kVictim ? FlashMode::kVictim : FlashMode::kAuto;
    REQUIRE_OK(Unwrap(FlashTier::Open(FlashAt(mode))).Attach(options));
  }
  return options;
}

uint64_t Rig::DiskReadsOf(const std::function<void()>& work) const {
  const uint64_t before = disk->ReadDisk().reads;
  work();
  return disk->ReadDisk().reads - before;
}

bool Rig::FlashHolds(const std::string& text) const {
  return ReadWholeFile(flash_path + "/" + std::string(kFlashFileName)).find(text) !=
         std::string::npos;
}

}  // namespace warmstone
