// Each of RocksDB's features, by each way of giving it flash. The same seeded history must give the
// same answers as without flash, and after a restart flash must spare the disk.

#include <rocksdb/compaction_filter.h>
#include <rocksdb/convenience.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/utilities/backup_engine.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/utilities/db_ttl.h>
#include <rocksdb/utilities/transaction_db.h>

#include <algorithm>
#include <random>

#include "test/db/attach/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using rocksdb::Options;
using rocksdb::Slice;

class Appender final : public rocksdb::AssociativeMergeOperator {
  const char* Name() const override { return "Appender"; }
  bool Merge(const Slice& /*key*/, const Slice* old_value, const Slice& operand, std::string* value,
             rocksdb::Logger* /*log*/) const override {
    *value = (old_value != nullptr ? old_value->ToString() : "") + operand.ToString();
    return true;
  }
};

class DropsAndRewrites final : public rocksdb::CompactionFilter {
  const char* Name() const override { return "DropsAndRewrites"; }
  bool Filter(int /*level*/, const Slice& key, const Slice& old_value, std::string* value,
              bool* changed) const override {
    *changed = key.ends_with("3");
    if (*changed) *value = old_value.ToString() + "!";
    return key.ends_with("7");
  }
};

class ByLastByte final : public rocksdb::Comparator {
  const char* Name() const override { return "ByLastByte"; }
  int Compare(const Slice& a, const Slice& b) const override {
    const int order = a.empty() || b.empty() ? 0 : a[a.size() - 1] - b[b.size() - 1];
    return order != 0 ? order : a.compare(b);
  }
  void FindShortestSeparator(std::string* /*start*/, const Slice& /*limit*/) const override {}
  void FindShortSuccessor(std::string* /*key*/) const override {}
};

enum class Reads { kGets, kMultiGets, kScans };

class History;

struct Feature {
  std::string name;
  // In RocksDB's syntax.
  std::string options;
  std::string table_options;
  Reads reads = Reads::kGets;
  std::function<void(Options&, rocksdb::ReadOptions&)> configure;
  std::function<Db(const Options&, const std::string& path)> open = OpenDb;
  // Runs while flash is warm.
  std::function<void(History&)> exercise;
  // The most disk reads after a victim cache's restart, as a share of those without flash.
  double victim_disk_share = 0.1;
};

class History {
 public:
  History(const Feature& feature, Way way) : feature_(feature), way_(way) {
    Open();
    for (int round = 0; round < 2; ++round) WriteSome();
    Read();
    REQUIRE_DONE(db->CompactRange({}, nullptr, nullptr));
    Read();
    WriteSome();
    if (feature.exercise) feature.exercise(*this);
    Read();
    Open();
    disk_reads_after_restart = rig.DiskReadsOf([this] { Read(); });
    Scan();
  }

  int RandomRow() { return static_cast<int>(random_() % kRows); }
  std::string NewValue() { return ValueOf(RandomRow(), std::to_string(random_())); }

  void Read() {
    if (feature_.reads == Reads::kScans) return Scan();
    std::vector<std::string> keys;
    for (int row = 0; row < kRows; row += 3) keys.push_back(KeyOf(row));
    std::shuffle(keys.begin(), keys.end(), random_);
    constexpr size_t kBatch = 20;
    static_assert(kRows / 3 % kBatch == 0);
    for (size_t first = 0; first < keys.size(); first += kBatch) {
      const std::vector<Slice> batch(&keys[first], &keys[first] + kBatch);
      std::vector<rocksdb::PinnableSlice> values(kBatch);
      std::vector<rocksdb::Status> statuses(kBatch);
      if (feature_.reads == Reads::kMultiGets) {
        db->MultiGet(read_options_, db->DefaultColumnFamily(), kBatch, batch.data(), values.data(),
                     statuses.data());
      }
      for (size_t i = 0; i < kBatch; ++i) {
        if (feature_.reads == Reads::kGets) {
          statuses[i] = db->Get(read_options_, db->DefaultColumnFamily(), batch[i], &values[i]);
        }
        if (!statuses[i].ok() && !statuses[i].IsNotFound()) FAIL(statuses[i].ToString());
        answers.push_back(statuses[i].ok() ? values[i].ToString() : "absent");
      }
    }
  }

  void Open() {
    db.reset();
    options = {};
    rocksdb::ConfigOptions config;
    config.ignore_unsupported_options = false;
    const rocksdb::BlockBasedTableOptions base = rig.table;
    REQUIRE_DONE(
        GetBlockBasedTableOptionsFromString(config, base, feature_.table_options, &rig.table));
    Options plain = rig.PlainOptions();
    Options configured;
    REQUIRE_DONE(GetOptionsFromString(config, plain, feature_.options, &configured));
    configured.env = plain.env;
    if (feature_.configure) feature_.configure(configured, read_options_);
    options = rig.WithFlash(way_, configured);
    db = feature_.open(options, rig.path);
  }

  Rig rig;
  Options options;
  Db db;
  std::vector<std::string> answers;
  uint64_t disk_reads_after_restart = 0;

 private:
  void WriteSome() {
    rocksdb::WriteBatch batch;
    for (int i = 0; i < kRows; ++i) {
      const std::string key = KeyOf(RandomRow());
      if (i % 16 == 0) {
        batch.Delete(key);
      } else if (i % 4 == 0 && options.merge_operator != nullptr) {
        batch.Merge(key, std::to_string(i));
      } else {
        batch.Put(key, NewValue());
      }
    }
    REQUIRE_DONE(db->Write({}, &batch));
    REQUIRE_DONE(db->Flush({}));
  }

  void Scan() {
    const std::unique_ptr<rocksdb::Iterator> rows(db->NewIterator(read_options_));
    const auto note = [&] { answers.push_back(rows->key().ToString() + rows->value().ToString()); };
    for (rows->SeekToFirst(); rows->Valid(); rows->Next()) note();
    REQUIRE_DONE(rows->status());
    for (rows->SeekToLast(); rows->Valid(); rows->Prev()) note();
    REQUIRE_DONE(rows->status());
  }

  const Feature& feature_;
  const Way way_;
  rocksdb::ReadOptions read_options_;
  std::mt19937_64 random_{TestSeed()};
};

// The second file hides rows of the first, which only its global sequence number can tell.
std::function<void(History&)> Ingest(bool write_global_seqno) {
  return [write_global_seqno](History& history) {
    for (const int step : {2, 3}) {
      const std::string file = history.rig.scratch / "external.sst";
      rocksdb::SstFileWriter writer({}, history.options);
      REQUIRE_DONE(writer.Open(file));
      for (int row = 0; row < kRows; row += step) writer.Put(KeyOf(row), history.NewValue());
      REQUIRE_DONE(writer.Finish());
      rocksdb::IngestExternalFileOptions how;
      how.write_global_seqno = write_global_seqno;
      how.move_files = step == 2;
      how.verify_checksums_before_ingest = true;
      REQUIRE_DONE(history.db->IngestExternalFile({file}, how));
      history.Read();
    }
  };
}

// The database goes on, and is then given up for its copy, which reuses its file numbers.
void GoBackToCheckpoint(History& history) {
  rocksdb::Checkpoint* checkpoint = nullptr;
  REQUIRE_DONE(rocksdb::Checkpoint::Create(history.db.get(), &checkpoint));
  const std::string copy = history.rig.scratch / "checkpoint";
  REQUIRE_DONE(std::unique_ptr<rocksdb::Checkpoint>(checkpoint)->CreateCheckpoint(copy));
  Fill(*history.db, "abandoned");
  history.Read();
  history.rig.path = copy;
  history.Open();
  Fill(*history.db, "instead");
}

void GoBackToBackup(History& history) {
  {
    rocksdb::BackupEngine* engine = nullptr;
    const rocksdb::BackupEngineOptions where(history.rig.scratch / "backups");
    REQUIRE_DONE(rocksdb::BackupEngine::Open(where, history.options.env, &engine));
    const std::unique_ptr<rocksdb::BackupEngine> backups(engine);
    REQUIRE_DONE(backups->CreateNewBackup(history.db.get()));
    Fill(*history.db, "abandoned");
    history.Read();
    history.db.reset();
    REQUIRE_DONE(backups->VerifyBackup(1, /*verify_with_checksum=*/true));
    REQUIRE_DONE(backups->RestoreDBFromLatestBackup(history.rig.path, history.rig.path));
  }
  history.Open();
  history.Read();
  Fill(*history.db, "instead");
}

Db OpenWithTransactions(const Options& options, const std::string& path) {
  rocksdb::TransactionDB* db = nullptr;
  REQUIRE_DONE(rocksdb::TransactionDB::Open(options, {}, path, &db));
  return Db(db);
}

void Transact(History& history) {
  for (int i = 0; i < 100; ++i) {
    const std::unique_ptr<rocksdb::Transaction> transaction(
        static_cast<rocksdb::TransactionDB&>(*history.db).BeginTransaction({}));
    const std::string key = KeyOf(history.RandomRow());
    std::string value;
    history.answers.push_back(transaction->GetForUpdate({}, key, &value).ToString());
    REQUIRE_DONE(transaction->Put(key, value + "+"));
    REQUIRE_DONE(i % 3 == 0 ? transaction->Rollback() : transaction->Commit());
  }
  REQUIRE_DONE(history.db->Flush({}));
}

Db OpenWithTtl(const Options& options, const std::string& path) {
  rocksdb::DBWithTTL* db = nullptr;
  REQUIRE_DONE(rocksdb::DBWithTTL::Open(options, path, &db, /*ttl=*/86400));
  return Db(db);
}

void DeleteARange(History& history) {
  REQUIRE_DONE(history.db->DeleteRange({}, history.db->DefaultColumnFamily(), KeyOf(9), KeyOf(99)));
  REQUIRE_DONE(history.db->Flush({}));
  REQUIRE_DONE(history.db->VerifyChecksum());
}

std::vector<Feature> Features() {
  static const DropsAndRewrites filter;
  static const ByLastByte comparator;
  using rocksdb::ReadOptions;
  const auto async = [](Options&, ReadOptions& read) { read.async_io = true; };
  const auto readahead = [](Options&, ReadOptions& read) { read.readahead_size = 64 * kKiB; };
  const std::string direct = "use_direct_reads=true;use_direct_io_for_flush_and_compaction=true";
  return {
      {.name = "buffered reads", .exercise = DeleteARange},
      {.name = "direct reads", .options = direct},
      {.name = "MultiGet", .reads = Reads::kMultiGets},
      {.name = "direct MultiGet", .options = direct, .reads = Reads::kMultiGets},
      {.name = "async MultiGet", .reads = Reads::kMultiGets, .configure = async},
      {.name = "scans", .reads = Reads::kScans},
      {.name = "direct scans", .options = direct, .reads = Reads::kScans},
      {.name = "async scans", .reads = Reads::kScans, .configure = async},
      {.name = "readahead", .reads = Reads::kScans, .configure = readahead},
      {.name = "blob files",
       .options = "enable_blob_files=true;enable_blob_garbage_collection=true",
       .table_options = "block_size=256",
       .victim_disk_share = 0.7},  // The blobs pass it by.
      {.name = "ingestion", .exercise = Ingest(false)},
      {.name = "ingestion that writes the global sequence number", .exercise = Ingest(true)},
      {.name = "checkpoints", .exercise = GoBackToCheckpoint},
      {.name = "backups", .exercise = GoBackToBackup},
      {.name = "transactions", .open = OpenWithTransactions, .exercise = Transact},
      {.name = "TTL", .open = OpenWithTtl},
      {.name = "a merge operator",
       .configure = [](Options& o, auto&) { o.merge_operator = std::make_shared<Appender>(); }},
      {.name = "a compaction filter",
       .configure = [](Options& options, auto&) { options.compaction_filter = &filter; }},
      {.name = "a comparator",
       .configure = [](Options& options, auto&) { options.comparator = &comparator; }},
      {.name = "partitioned indexes and filters",
       .table_options = "index_type=kTwoLevelIndexSearch;partition_filters=true;"
                        "filter_policy=bloomfilter:10:false;metadata_block_size=256;"
                        "cache_index_and_filter_blocks=true"},
      {.name = "a compression dictionary",
       .options = "compression=kZSTD;compression_opts={max_dict_bytes=4096}"},
      {.name = "subcompactions", .options = "max_subcompactions=3;target_file_size_base=32768"},
      {.name = "universal compaction", .options = "compaction_style=kCompactionStyleUniversal"},
      {.name = "FIFO compaction", .options = "compaction_style=kCompactionStyleFIFO"},
      {.name = "no compaction", .options = "compaction_style=kCompactionStyleNone"},
  };
}

TEST_CASE("RocksDB's features give the same answers with flash, and read the disk less") {
  const Feature feature = GENERATE(from_range(Features()));
  const History plain(feature, Way::kNoFlash);
  REQUIRE(plain.disk_reads_after_restart > 0);
  for (const Way way : {Way::kAttached, Way::kFileSystemByName, Way::kVictim}) {
    INFO(feature.name << ", way " << static_cast<int>(way));
    const History with_flash(feature, way);
    CHECK((with_flash.answers == plain.answers));
    CHECK(static_cast<double>(with_flash.disk_reads_after_restart) <=
          (way == Way::kVictim ? feature.victim_disk_share : 0.1) *
              static_cast<double>(plain.disk_reads_after_restart));
  }
}

TEST_CASE("no database leaves plaintext on flash, whether encrypted or not") {
  const Way way = GENERATE(Way::kAttached, Way::kFileSystemByName);
  enum Encryption { kNone, kBelowFlash, kAboveFlash };
  const Encryption encryption = GENERATE(kNone, kBelowFlash, kAboveFlash);
  CAPTURE(way, encryption);
  const std::string secret = "a secret in every value";
  Rig rig;
  {
    Options options = rig.PlainOptions();
    options.compression = rocksdb::kNoCompression;
    const auto below = NewEncryptingEnv(options.env);
    if (encryption == kBelowFlash) options.env = below.get();
    options = rig.WithFlash(way, options);
    const auto above = NewEncryptingEnv(options.env);
    if (encryption == kAboveFlash) options.env = above.get();
    const Db db = OpenDb(options, rig.path);
    for (int round = 0; round < 2; ++round) {
      Fill(*db, secret);
      CheckRows(*db, secret);
    }
    REQUIRE_DONE(db->CompactRange({}, nullptr, nullptr));
    CheckRows(*db, secret);
  }
  rig.named_env.reset();
  CHECK(!rig.FlashHolds(secret));
}

}  // namespace
}  // namespace warmstone
