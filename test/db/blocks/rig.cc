#include "test/db/blocks/rig.h"

#include <rocksdb/filter_policy.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/adapter/install.h"
#include "util/hash.h"

namespace warmstone {
namespace {

class FlakyFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  FlakyFile(std::unique_ptr<FSRandomAccessFile> file, std::atomic<int64_t>& damage_at)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), damage_at_(damage_at) {}

  rocksdb::IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& options,
                         rocksdb::Slice* result, char* scratch,
                         rocksdb::IODebugContext* debug) const override {
    rocksdb::IOStatus status = target()->Read(offset, size, options, result, scratch, debug);
    const int64_t place = damage_at_ - static_cast<int64_t>(offset);
    if (place >= 0 && place < static_cast<int64_t>(result->size())) {
      scratch[place] ^= 1;
      damage_at_ = -1;
    }
    return status;
  }

 private:
  std::atomic<int64_t>& damage_at_;
};

}  // namespace

rocksdb::IOStatus FlakyFileSystem::NewRandomAccessFile(
    const std::string& path, const rocksdb::FileOptions& options,
    std::unique_ptr<rocksdb::FSRandomAccessFile>* file, rocksdb::IODebugContext* debug) {
  rocksdb::IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
  if (status.ok()) *file = std::make_unique<FlakyFile>(std::move(*file), damage_once_at);
  return status;
}

Rig::Rig() {
  flash_options.devices = {{scratch / "flash", 16 * kMiB}};
  flash_options.mode = FlashMode::kBlocks;
  flash_options.required = true;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.disable_auto_compactions = true;
  options.compression = rocksdb::kNoCompression;
  options.max_file_opening_threads = 1;
  table.no_block_cache = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(20));
}

Rig::~Rig() { Close(); }

std::string Rig::Key(int row) { return "key" + std::to_string(10'000'000 + row); }

std::string Rig::Value(int row, int version) {
  std::string value = "value " + Key(row) + " " + std::to_string(10'000 + version);
  for (uint64_t noise = Hash64(value); value.size() < 200; noise = Mix64(noise)) {
    value += std::to_string(noise);
  }
  value.resize(200);
  return value;
}

void Rig::Open() {
  Close();
  flash = Unwrap(FlashCache::Open(flash_options, environment));
  OpenOn(&NewTier());
}

void Rig::OpenOn(const CacheStack* shared) {
  rocksdb::Options opened = options;
  opened.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  if (shared != nullptr) tier = *shared;
  if (shared != nullptr && !has_listener) {
    env_without_listener =
        rocksdb::NewCompositeEnv(NewWarmingFileSystem(*tier, rocksdb::FileSystem::Default()));
    opened.env = env_without_listener.get();
  } else if (shared != nullptr) {
    InstallInDatabase(*tier, opened, base);
    InstallInColumnFamily(*tier, opened);
  }
  if (adjust) adjust(opened);
  std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
  descriptors.reserve(families.size());
  for (const std::string& name : families) descriptors.emplace_back(name, opened);
  db = Unwrap(OpenRocksDb(role, opened, directory, descriptors, handles));
}

void Rig::Close() {
  for (rocksdb::ColumnFamilyHandle* handle : std::exchange(handles, {})) {
    CHECK_OK(db->DestroyColumnFamilyHandle(handle));
  }
  db.reset();
  env_without_listener.reset();
  tier.reset();
  flash.reset();
}

void Rig::Fill(int begin, int end, int version, int step) {
  rocksdb::WriteBatch batch;
  for (int row = begin; row < end; row += step) {
    batch.Put(handles[family], Key(row), Value(row, version));
  }
  rocksdb::WriteOptions write;
  write.disableWAL = true;
  REQUIRE_OK(db->Write(write, &batch));
  REQUIRE_OK(db->Flush({}, handles[family]));
}

void Rig::Compact() {
  rocksdb::CompactRangeOptions compact;
  compact.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  REQUIRE_OK(db->CompactRange(compact, handles[family], nullptr, nullptr));
}

void Rig::Settle() const {
  if (flash != nullptr) flash->RunBackgroundWork();
}

uint64_t Rig::CountReads(const std::function<int()>& wrong_answers) {
  const uint64_t before = tier ? disk_reads() : 0;
  REQUIRE(wrong_answers() == 0);
  return tier ? disk_reads() - before : 0;
}

uint64_t Rig::Get(const std::vector<int>& rows, int version) {
  return CountReads([&] {
    int wrong = 0;
    std::string value;
    for (const int row : rows) {
      if (!db->Get({}, handles[family], Key(row), &value).ok() || value != Value(row, version)) {
        ++wrong;
      }
      if (note_gets) tier->NoteGet(handles[family]->GetID(), Key(row));
      Settle();
    }
    return wrong;
  });
}

uint64_t Rig::MultiGet(const std::vector<int>& rows, int version) {
  std::vector<std::string> keys;
  std::transform(rows.begin(), rows.end(), std::back_inserter(keys), Key);
  const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
  std::vector<rocksdb::PinnableSlice> values(rows.size());
  std::vector<rocksdb::Status> statuses(rows.size());
  return CountReads([&] {
    db->MultiGet({}, handles[family], rows.size(), slices.data(), values.data(), statuses.data());
    Settle();
    int wrong = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!statuses[i].ok() || values[i] != Value(rows[i], version)) ++wrong;
    }
    return wrong;
  });
}

uint64_t Rig::Scan(int begin, int end, const rocksdb::ReadOptions& read, int version) {
  return CountReads([&] {
    const std::unique_ptr<rocksdb::Iterator> cursor(db->NewIterator(read, handles[family]));
    cursor->Seek(Key(begin));
    int row = begin;
    for (; row < end && cursor->Valid() && cursor->value() == Value(row, version); ++row) {
      cursor->Next();
      Settle();
    }
    return end - row;
  });
}

uint64_t Rig::ScanBackward(int begin, int end) {
  return CountReads([&] {
    const std::unique_ptr<rocksdb::Iterator> cursor(db->NewIterator({}, handles[family]));
    cursor->SeekForPrev(Key(end - 1));
    int row = end;
    for (; row > begin && cursor->Valid() && cursor->value() == Value(row - 1, 0); --row) {
      cursor->Prev();
      Settle();
    }
    return row - begin;
  });
}

FlashStatistics Rig::flash_statistics() const {
  flash->Flush();
  return flash->GetStatistics();
}

std::vector<std::string> Rig::TableFiles() const {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().extension() == ".sst") paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<int> Rows(int begin, int end, int step) {
  std::vector<int> rows;
  for (int row = begin; row < end; row += step) rows.push_back(row);
  std::sort(rows.begin(), rows.end(), [](int a, int b) { return Mix64(a) < Mix64(b); });
  return rows;
}

}  // namespace warmstone
