// Which file a block belongs to, and what happens when files change, vanish or are damaged.

#include <rocksdb/convenience.h>
#include <rocksdb/env_encryption.h>
#include <rocksdb/sst_file_manager.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/utilities/options_util.h>

#include <filesystem>
#include <random>

#include "db/metrics/read_context.h"
#include "db/rocks/adapter/install.h"
#include "db/sst/table_format.h"
#include "test/db/blocks/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

constexpr int kFileRows = 2000;

struct WarmRig : Rig {
  void Warm() {
    Open();
    Fill(0, kFileRows);
    Get(rows);
    REQUIRE(flash_statistics().entries == rows.size());
  }

  const std::vector<int> rows = Rows(0, kFileRows, 100);
};

TEST_CASE_METHOD(WarmRig, "a new database under the old one's cache gets its own answers") {
  Warm();
  const std::vector<std::string> old_files = TableFiles();
  Close();
  fs::remove_all(directory);
  Open();
  Fill(0, kFileRows, 1);
  REQUIRE(TableFiles() == old_files);
  CHECK(Get(rows, 1) == rows.size());
}

TEST_CASE_METHOD(WarmRig, "a restored copy is warm where its files are the same") {
  Warm();
  Close();
  fs::copy(directory, scratch / "copy");
  for (const int version : {1, 2}) {
    Open();
    CHECK(Get(rows) == 0);
    Fill(0, kFileRows, version);
    CHECK(Get(rows, version) == rows.size());
    Close();
    fs::remove_all(directory);
    fs::copy(scratch / "copy", directory);
  }
}

TEST_CASE_METHOD(WarmRig, "a database that changed while flash was away is read afresh") {
  Warm();
  Close();
  OpenOn(nullptr);
  Fill(0, kFileRows, 1);
  Compact();
  Open();
  CHECK(Get(rows, 1) == rows.size());
}

TEST_CASE("files of equal size that come and go never serve each other's blocks") {
  Rig rig;
  rig.Open();
  for (int version = 0; version < 150; ++version) {
    rig.Fill(0, 40, version);
    if (version % 3 == 0) rig.Compact();
    rig.Get({0, 39, 0, 39}, version);
  }
  CHECK(rig.flash_statistics().hits >= 300);
  CHECK(rig.flash_statistics().entries <= 9);
}

TEST_CASE_METHOD(WarmRig, "two databases share one tier") {
  Warm();
  Rig other;
  other.OpenOn(&*tier);
  other.Fill(0, kFileRows, 1);
  CHECK(other.Get(rows, 1) == rows.size());
  CHECK(other.Get(rows, 1) == 0);
  CHECK(Get(rows) == 0);
}

TEST_CASE_METHOD(WarmRig, "deleted or scribbled flash changes no answer") {
  Warm();
  const bool while_open = GENERATE(false, true);
  const bool scribble = GENERATE(false, true);
  while_open ? Open() : Close();  // Either way, no write buffer has the blocks any more.
  for (const auto& entry : fs::directory_iterator(flash_options.devices[0].path)) {
    if (scribble) {
      std::string bytes = ReadWholeFile(entry.path());
      // This hits every block, but not the device's header.
      for (size_t at = kKiB; at < bytes.size(); at += kKiB) bytes[at] ^= 1;
      WriteWholeFile(entry.path(), bytes);
    } else {
      fs::remove(entry.path());
    }
  }
  if (!while_open) Open();
  const uint64_t reads = Get(rows);
  if (scribble || !while_open) CHECK(reads == rows.size());
  if (scribble && while_open) CHECK(flash_statistics().damaged_entries > 0);
}

TEST_CASE_METHOD(WarmRig, "a deleted file's blocks are freed") {
  const auto delete_rows = [&] {
    REQUIRE_OK(db->DeleteRange({}, handles[0], Key(0), Key(kFileRows)));
    Compact();
  };
  SECTION("at once") {
    Warm();
    delete_rows();
  }
  SECTION("through the trash") {
    adjust = [](rocksdb::Options& opened) {
      opened.sst_file_manager.reset(rocksdb::NewSstFileManager(opened.env, nullptr, "", 1 << 30));
      opened.sst_file_manager->SetMaxTrashDBRatio(100);
    };
    Warm();
    delete_rows();
  }
  SECTION("by a file manager with an Env of its own") {
    adjust = [](rocksdb::Options& opened) {
      opened.sst_file_manager.reset(rocksdb::NewSstFileManager(rocksdb::Env::Default()));
    };
    Warm();
    delete_rows();
  }
  SECTION("by a process that never opened it") {
    Warm();
    Close();
    flash = Unwrap(FlashCache::Open(flash_options, environment));
    InstallInDatabase(NewTier(), options);
    REQUIRE_OK(rocksdb::DestroyDB(directory, options));
  }
  CHECK(flash_statistics().entries == 0);
}

TEST_CASE_METHOD(WarmRig, "deleting a checkpoint leaves the database warm") {
  Warm();
  rocksdb::Checkpoint* created = nullptr;
  REQUIRE_OK(rocksdb::Checkpoint::Create(db.get(), &created));
  REQUIRE_OK(std::unique_ptr<rocksdb::Checkpoint>(created)->CreateCheckpoint(scratch / "saved"));
  if (GENERATE(false, true)) {
    Rig saved;
    saved.directory = scratch / "saved";
    saved.OpenOn(&*tier);
    CHECK(saved.Get(rows) == 0);
  }
  options.env = db->GetEnv();
  REQUIRE_OK(rocksdb::DestroyDB(scratch / "saved", options));
  REQUIRE(!fs::exists(scratch / "saved"));
  CHECK(Get(rows) == 0);
}

TEST_CASE("a follower frees the blocks of files that the writer deleted") {
  Rig writer;
  writer.OpenOn(nullptr);
  writer.Fill(0, kFileRows);
  Rig follower;
  follower.directory = writer.directory;
  follower.role = OpenAs::kSecondary;
  REQUIRE_OK(rocksdb::CreateLoggerFromOptions(follower.scratch.path(), follower.options,
                                              &follower.options.info_log));
  follower.Open();
  follower.Get({0, 1000});
  CHECK(follower.flash_statistics().entries == 2);

  writer.Fill(0, kFileRows, 1);
  writer.Compact();
  REQUIRE_OK(follower.db->TryCatchUpWithPrimary());
  CHECK(follower.flash_statistics().entries == 0);
  follower.Get({0, 1000}, 1);
}

TEST_CASE_METHOD(WarmRig, "ingested files are cached, patched or not") {
  Warm();
  rocksdb::IngestExternalFileOptions ingest;
  ingest.move_files = GENERATE(false, true);
  ingest.write_global_seqno = GENERATE(false, true);
  for (const int version : {1, 2}) {
    rocksdb::SstFileWriter writer({}, db->GetOptions());
    REQUIRE_OK(writer.Open(scratch / "external.sst"));
    for (int row = 0; row < kFileRows; ++row) writer.Put(Key(row), Value(row, version));
    REQUIRE_OK(writer.Finish());
    REQUIRE_OK(db->IngestExternalFile({scratch / "external.sst"}, ingest));
    fs::remove(scratch / "external.sst");
    CHECK(Get(rows, version) >= rows.size() - 2);  // Ingestion reads the first and the last key.
    CHECK(Get(rows, version) == 0);
  }
}

TEST_CASE_METHOD(WarmRig, "a bad read does not stay on flash") {
  const auto flaky = std::make_shared<FlakyFileSystem>();
  base = flaky;
  flash_options.scans = GENERATE(ScanPolicy::kAuto, ScanPolicy::kAlways);
  Open();
  Fill(0, kFileRows);
  flaky->damage_once_at = 100;
  std::string value;
  CHECK(db->Get({}, Key(0), &value).ok() == kRetriesCorruptReads<>);
  Get({0});

  const int bad_pass = GENERATE(0, 1);
  if (bad_pass == 1 && flash_options.scans == ScanPolicy::kAuto) Scan(0, kFileRows);
  flaky->damage_once_at = 300'000;
  const std::unique_ptr<rocksdb::Iterator> cursor(db->NewIterator({}));
  for (cursor->SeekToFirst(); cursor->Valid();) cursor->Next();
  CHECK(cursor->status().ok() == kRetriesCorruptReads<>);
  CHECK(flaky->damage_once_at == -1);
  for (int pass = 0; pass < 3; ++pass) Scan(0, kFileRows);
}

TEST_CASE_METHOD(WarmRig, "verification reads the disk, not the copy on flash") {
  flash_options.scans = ScanPolicy::kAlways;
  Open();
  Fill(0, kFileRows);
  REQUIRE_OK(db->VerifyChecksum());
  CHECK(flash_statistics().entries == 0);
  Get(Rows(0, kFileRows));
  Scan(0, kFileRows);

  std::string bytes = ReadWholeFile(TableFiles()[0]);
  bytes[GENERATE(100, 300'000)] ^= 1;
  WriteWholeFile(TableFiles()[0], bytes);
  CHECK(Scan(0, kFileRows) == 0);
  CHECK(db->VerifyChecksum().IsCorruption());
  const ScopedValue bypass(ThisThreadReads().caller.bypasses_flash, true);
  CHECK(Get({1000}) == 1);
}

// Stands for a user's own encryption, which says nothing of what it is.
class AnonymousFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "AnonymousFileSystem"; }
  const Customizable* Inner() const override { return nullptr; }
};

TEST_CASE_METHOD(WarmRig, "an encrypted database leaves nothing on flash") {
  std::shared_ptr<rocksdb::EncryptionProvider> provider;
  REQUIRE_OK(rocksdb::EncryptionProvider::CreateFromString({}, "1://test", &provider));
  const auto encrypted = rocksdb::NewEncryptedFS(rocksdb::FileSystem::Default(), provider);
  std::unique_ptr<rocksdb::Env> env;
  SECTION("beneath the tier") { base = encrypted; }
  SECTION("beneath the tier, unannounced") {
    base = std::make_shared<AnonymousFileSystem>(encrypted);
  }
  SECTION("above the tier") {
    adjust = [&](rocksdb::Options& opened) {
      env =
          rocksdb::NewCompositeEnv(rocksdb::NewEncryptedFS(opened.env->GetFileSystem(), provider));
      opened.env = env.get();
    };
  }
  Open();
  Fill(0, kFileRows);
  for (int pass = 0; pass < 3; ++pass) {
    Get(rows);
    Scan(0, kFileRows);
  }
  Compact();
  CHECK(flash_statistics().admitted == 0);
  Close();
}

TEST_CASE_METHOD(WarmRig, "stock RocksDB loads the options that the tier was installed in") {
  Warm();
  Close();
  rocksdb::DBOptions loaded;
  std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
  REQUIRE_OK(
      rocksdb::LoadLatestOptions(rocksdb::ConfigOptions(), directory, &loaded, &descriptors));
  db = Unwrap(OpenRocksDb(OpenAs::kPrimary, loaded, directory, descriptors, handles));
  Get(rows);
}

TEST_CASE_METHOD(WarmRig, "a damaged tail names no file but its own") {
  Warm();
  const std::string file = ReadWholeFile(TableFiles()[0]);
  const std::string tail = file.substr(file.size() - 4096);
  const std::optional<TableLayout> sound = ParseTableTail(tail, file.size()).layout;
  REQUIRE(sound.has_value());
  CHECK(sound->column_family == "default");
  CHECK(sound->data_bytes > uint64_t{kFileRows} * 200);
  CHECK(ParseTableTail(file, file.size()).layout->identity == sound->identity);
  CHECK(ParseTableTail(tail.substr(4096 - 300), file.size()).wanted_bytes > 300);

  std::mt19937_64 random(TestSeed());
  int mistaken = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string damaged = tail;
    damaged[4095 - random() % 700] ^= static_cast<char>(1 + random() % 255);
    const auto layout = ParseTableTail(damaged, file.size()).layout;
    if (layout && layout->identity == sound->identity) ++mistaken;
  }
  CHECK(mistaken == 0);
}

}  // namespace
}  // namespace warmstone
