#include "test/faults/checked_store.h"

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "cache/volume/flash_path.h"
#include "test/support/seed.h"
#include "test/support/unsynced_device.h"
#include "util/errors.h"

namespace warmstone {
namespace {

using stress::KeyOf;
using stress::Ticket;

constexpr int kStride = 157;  // A prime.

Status Absent() { return {StatusCode::kNotFound, ""}; }

}  // namespace

CheckedStore::CheckedStore(FlashMode mode, int key_count)
    : keys(key_count),
      disk(std::make_shared<VolatileFileSystem>(scratch / "limbo")),
      flash_faults(TestSeed()) {
  options.dram_cache_bytes = 4 * kKiB;
  options.write_buffer_bytes = kMiB;
  options.block_bytes = kKiB;
  options.compression = Compression::kNone;
  options.rocksdb_options = "stats_dump_period_sec=0;max_file_opening_threads=1";
  options.flash = {
      .devices = {{scratch / "flash", 4 * kMiB}}, .mode = mode, .admission = Admission::kAll};
  options.log = [this](LogLevel level, std::string_view line) {
    const std::lock_guard lock(mutex_);
    if (level != LogLevel::kInfo) complaints_.emplace_back(line);
  };
  environment.file_system = disk;
  environment.flash.clock = &clock;
  environment.flash.io_timeout = std::chrono::minutes(1);
  environment.flash.wrap_device = [this](std::unique_ptr<Device> device, size_t /*index*/) {
    return flash_faults.Wrap(std::make_unique<UnsyncedDevice>(std::move(device)));
  };
  for (int key = 0; key < keys; ++key) expected[key] = {0};
}

Status CheckedStore::Open() {
  Result<Store> opened = OpenStore(path(), options, environment);
  WARMSTONE_RETURN_IF_ERROR(opened.status());
  store = *std::move(opened);
  return {};
}

Status CheckedStore::Close() { return store ? store->Close() : Status(); }

Status CheckedStore::Reopen() {
  WARMSTONE_RETURN_IF_ERROR(Close());
  return Open();
}

Status CheckedStore::Put(int key, Durability durability) {
  const Ticket version = ++last_version;
  return Record(key, key + 1, version,
                store->Put(KeyOf(key), values.Make(0, key, version), {durability}));
}

Status CheckedStore::DeleteRange(int begin, int end) {
  return Record(begin, end, 0, store->DeleteRange(KeyOf(begin), KeyOf(end)));
}

Status CheckedStore::Delete(int key) { return Record(key, key + 1, 0, store->Delete(KeyOf(key))); }

Status CheckedStore::Fill() {
  Batch batch;
  const Ticket version = ++last_version;
  for (int key = 0; key < keys; ++key) batch.Put(KeyOf(key), values.Make(0, key, version));
  WARMSTONE_RETURN_IF_ERROR(Record(0, keys, version, store->Write(batch)));
  return store->Flush();
}

Status CheckedStore::Load(int begin, int end) {
  BulkLoad load = store->default_table().NewBulkLoad();
  const Ticket version = ++last_version;
  for (int key = begin; key < end; ++key) {
    WARMSTONE_RETURN_IF_ERROR(load.Add(KeyOf(key), values.Make(0, key, version)));
  }
  return Record(begin, end, version, load.Commit());
}

Status CheckedStore::Get(int key, const ReadOptions& read_options) {
  return Check(key, store->Get(KeyOf(key), read_options));
}

Status CheckedStore::GetAll(const ReadOptions& read_options) {
  for (int i = 0; i < keys; ++i) WARMSTONE_RETURN_IF_ERROR(Get(i * kStride % keys, read_options));
  return {};
}

Status CheckedStore::MultiGetAll(const ReadOptions& read_options) {
  std::vector<std::string> names(keys);
  for (int key = 0; key < keys; ++key) names[key] = KeyOf(key);
  const std::vector<std::string_view> views(names.begin(), names.end());
  const std::vector<Result<std::string>> answers = store->MultiGet(views, read_options);
  Status outcome;
  for (int key = 0; key < keys; ++key) {
    if (Status status = Check(key, answers.at(key)); !status.ok()) outcome = std::move(status);
  }
  return outcome;
}

Status CheckedStore::Scan() {
  Cursor cursor = store->NewCursor();
  cursor.SeekToFirst();
  for (int key = 0; key < keys && cursor.status().ok(); ++key) {
    const bool found = cursor.key() == KeyOf(key);
    Must(Check(key, found ? Result<std::string>(std::string(cursor.value())) : Absent()));
    if (found) cursor.Next();
  }
  if (cursor.valid()) throw std::runtime_error("a scan found a key that nobody wrote");
  return cursor.status();
}

Status CheckedStore::CheckAll() {
  first_answers_.emplace();
  Status status = GetAll();
  if (status.ok()) status = MultiGetAll();
  if (status.ok()) status = Scan();
  first_answers_.reset();
  return status;
}

void CheckedStore::Warm() {
  Must(store ? Reopen() : Open());
  Must(Fill());
  Must(GetAll());
  Must(GetAll());
  Must(Reopen());
  Must(GetAll());
  const FlashStatistics flash = flash_statistics();
  if ((options.flash.mode == FlashMode::kAuto ? flash.row_hits : flash.hits) == 0) {
    throw std::runtime_error("flash is not warm");
  }
}

void CheckedStore::CopyFrom(const CheckedStore& other) {
  ReplaceWithCopy(flash_path(), other.flash_path());
  ReplaceWithCopy(path(), other.path());
  last_version = other.last_version;
  expected = other.expected;
}

std::string CheckedStore::flash_file() const {
  return flash_path() + "/" + std::string(kFlashFileName);
}

std::vector<std::string> CheckedStore::complaints() const {
  const std::lock_guard lock(mutex_);
  return complaints_;
}

Status CheckedStore::Record(int begin, int end, Ticket version, Status outcome) {
  for (int key = begin; key < end; ++key) {
    if (outcome.ok()) expected[key].clear();
    expected[key].insert(version);
  }
  return outcome;
}

Status CheckedStore::Check(int key, const Result<std::string>& answer) {
  if (!answer.ok() && !answer.status().not_found()) return answer.status();
  const Result<Ticket> version = answer.ok() ? values.VersionOf(0, key, *answer) : Ticket{0};
  Must(version.status());
  if (!expected[key].contains(*version) ||
      (first_answers_ && first_answers_->emplace(key, *version).first->second != *version)) {
    throw std::runtime_error("key " + std::to_string(key) + " has the wrong version " +
                             std::to_string(*version) + "; its newest is " +
                             std::to_string(*expected[key].rbegin()));
  }
  return {};
}

void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace warmstone
