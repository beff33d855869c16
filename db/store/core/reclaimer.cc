#include "db/store/core/reclaimer.h"

#include <rocksdb/table_properties.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <utility>

#include "db/rows/batch_changes.h"
#include "db/store/core/small_files.h"
#include "db/store/core/writer.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone::internal {
namespace {

// Less is not worth a compaction.
constexpr uint64_t kLeastReclaimedBytes = kMiB;
constexpr Duration kWeighingPeriod = std::chrono::seconds(1);
// A flush makes a file of every table's write buffer, however small.
constexpr Duration kPauseBetweenFlushes = std::chrono::seconds(10);
// So many more ranges soon fill the write buffer themselves.
constexpr size_t kMostRangeBytes = kMiB;
constexpr const char* kMarkerName = "WarmstoneReclaimer";

// None if the table is not open: it has been dropped, or its log is still being replayed.
std::optional<uint64_t> HiddenBytes(const Catalog& catalog, uint32_t table_id,
                                    std::string_view begin, std::string_view end) {
  const std::shared_ptr<rocksdb::DB> db = catalog.db();
  const Family family = catalog.FamilyOf(table_id);
  if (db == nullptr || family == nullptr) return std::nullopt;
  return BytesInRange(*db, family, begin, end, Storage::kTableFiles).value_or(0);
}

// With the values that those rows have in blob files.
uint64_t WithBlobs(const Catalog& catalog, uint32_t table_id, uint64_t table_bytes) {
  const std::shared_ptr<rocksdb::DB> db = catalog.db();
  const Family family = catalog.FamilyOf(table_id);
  return db != nullptr && family != nullptr ? WithBlobBytes(*db, family, table_bytes) : table_bytes;
}

// Whether so many deletes of the mean row free more in blob files than all table files have.
bool DeletesFreeMuch(const Catalog& catalog, uint32_t table_id, uint64_t deletes) {
  using Properties = rocksdb::DB::Properties;
  const std::shared_ptr<rocksdb::DB> db = catalog.db();
  const Family family = catalog.FamilyOf(table_id);
  if (deletes == 0 || db == nullptr || family == nullptr) return false;
  const uint64_t rows = PropertyOf(*db, family, Properties::kEstimateNumKeys) + deletes;
  return PropertyOf(*db, family, Properties::kLiveBlobFileSize) / rows * deletes >=
         std::max(PropertyOf(*db, family, Properties::kLiveSstFilesSize), kLeastReclaimedBytes);
}

class FileMarker final : public rocksdb::TablePropertiesCollector {
 public:
  FileMarker(const Catalog& catalog, uint32_t table_id) : catalog_(catalog), table_id_(table_id) {}

  // A file's range deletes come after its rows, so `file_bytes` is then about its size.
  rocksdb::Status AddUserKey(const rocksdb::Slice& begin, const rocksdb::Slice& end,
                             rocksdb::EntryType type, rocksdb::SequenceNumber /*sequence*/,
                             uint64_t file_bytes) override {
    if (type == rocksdb::kEntryDelete) ++deletes_;
    if (type != rocksdb::kEntryRangeDeletion || marked_) return rocksdb::Status::OK();
    // Writers may be waiting for this flush, so of very many only a sample is weighed.
    constexpr uint64_t kWeighedInFull = 1024;
    const uint64_t weight = ++ranges_ <= kWeighedInFull ? 1 : ranges_ / kWeighedInFull * 16;
    if (ranges_ % weight != 0) return rocksdb::Status::OK();
    const std::optional<uint64_t> bytes =
        HiddenBytes(catalog_, table_id_, begin.ToStringView(), end.ToStringView());
    hidden_bytes_ += weight * bytes.value_or(0);
    // In doubt it goes down one level, where it is weighed again.
    marked_ = !bytes;
    file_bytes_ = file_bytes;
    return rocksdb::Status::OK();
  }

  // RocksDB asks before Finish(), or after it.
  bool NeedCompact() const override {
    return marked_ || DeletesFreeMuch(catalog_, table_id_, deletes_) ||
           (hidden_bytes_ > 0 && WithBlobs(catalog_, table_id_, hidden_bytes_) >=
                                     std::max(file_bytes_, kLeastReclaimedBytes));
  }
  rocksdb::Status Finish(rocksdb::UserCollectedProperties* /*properties*/) override {
    return rocksdb::Status::OK();
  }
  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }
  const char* Name() const override { return kMarkerName; }

 private:
  const Catalog& catalog_;
  const uint32_t table_id_;
  uint64_t deletes_ = 0;
  uint64_t ranges_ = 0;
  uint64_t hidden_bytes_ = 0;
  uint64_t file_bytes_ = 0;
  bool marked_ = false;
};

class FileMarkers final : public rocksdb::TablePropertiesCollectorFactory {
 public:
  explicit FileMarkers(const Catalog& catalog) : catalog_(catalog) {}

  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context context) override {
    return new FileMarker(catalog_, context.column_family_id);
  }
  const char* Name() const override { return kMarkerName; }

 private:
  const Catalog& catalog_;
};

}  // namespace

class Reclaimer::Lister final : private ChangeListener {
 public:
  explicit Lister(const rocksdb::WriteBatch& batch) { ListChanges(batch); }

  std::vector<DeletedRange> ranges;
  size_t bytes = 0;

 private:
  void OnKey(uint32_t /*table_id*/, std::string_view /*key*/) override {}
  void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) override {
    if (bytes >= kMostRangeBytes) return;
    ranges.push_back({table_id, std::string(begin), std::string(end)});
    bytes += sizeof(DeletedRange) + begin.size() + end.size();
  }
};

class Reclaimer::CompactionListener final : public rocksdb::EventListener {
 public:
  explicit CompactionListener(Reclaimer& reclaimer) : reclaimer_(reclaimer) {}

  void OnCompactionCompleted(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& job) override {
    if (!job.blob_file_garbage_infos.empty()) reclaimer_.NoteGarbage(job.cf_id);
    const bool has_only_moved =
        !job.output_files.empty() && std::ranges::count(job.input_files, job.output_files[0]) > 0;
    const auto is_small = [this](const auto& file) {
      return file.second->data_size < reclaimer_.store_.rocks.options.target_file_size_base / 8;
    };
    if (has_only_moved && std::ranges::any_of(job.table_properties, is_small))
      reclaimer_.NoteSmallFiles(job.cf_id);
  }

 private:
  Reclaimer& reclaimer_;
};

void Reclaimer::Install(rocksdb::Options& options) {
  options.table_properties_collector_factories.push_back(
      std::make_shared<FileMarkers>(store_.catalog));
  options.listeners.push_back(std::make_shared<CompactionListener>(*this));
}

void Reclaimer::Start() {
  {
    const MutexLock lock(mutex_);
    started_ = true;
  }
  for (const TablePointer& table : store_.catalog.Tables()) {
    if (HasBlobGarbage(store_.catalog.Hold({table}).database)) NoteGarbage(table->id);
    if (table->expires()) NoteExpiry();
  }
}

void Reclaimer::NoteExpiry() {
  const MutexLock lock(mutex_);
  if (!stopped_ && !store_.rocks.options.disable_auto_compactions) StartThread();
}

void Reclaimer::NoteGarbage(uint32_t table_id) {
  const rocksdb::Options& options = store_.rocks.options;
  if (options.disable_auto_compactions || options.enable_blob_garbage_collection) return;
  const MutexLock lock(mutex_);
  if (!started_ || stopped_) return;
  tables_with_garbage_.insert(table_id);
  StartThread();
}

void Reclaimer::NoteSmallFiles(uint32_t table_id) {
  const MutexLock lock(mutex_);
  if (!started_ || stopped_ || store_.rocks.options.disable_auto_compactions) return;
  tables_with_small_files_.insert(table_id);
  StartThread();
}

void Reclaimer::NoteRangeDeletes(const rocksdb::WriteBatch& batch) {
  if (store_.rocks.options.disable_auto_compactions) return;
  Lister listed(batch);
  const MutexLock lock(mutex_);
  if (stopped_ || queued_bytes_ >= kMostRangeBytes) return;
  std::ranges::move(listed.ranges, std::back_inserter(queue_));
  queued_bytes_ += listed.bytes;
  StartThread();
}

void Reclaimer::StartThread() {
  if (has_thread_) return;
  // A flush that fails is reported to the next writer.
  const auto work = [this] { return store_.guard->Run([this] { return Work(); }).value_or(false); };
  has_thread_ = background_.Start("warmstone:space", kWeighingPeriod, work).ok();
}

void Reclaimer::Stop() {
  {
    const MutexLock lock(mutex_);
    stopped_ = true;
  }
  cancels_step_ = true;
  background_.Stop();
}

// The compactions hold no pass, which closing would wait for: Stop() cancels them.
Result<bool> Reclaimer::Work() {
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  WARMSTONE_RETURN_IF_ERROR(FlushRangeDeletes());
  if (store_.disk_faults.must_resume()) return false;
  WARMSTONE_ASSIGN_OR_RETURN(const bool may_expire_more, CollectExpiredRows());
  const Result<bool> may_merge_more = MergeFiles();
  const Result<bool> may_collect_more = may_merge_more.ok() ? CollectBlobs() : may_merge_more;
  WARMSTONE_RETURN_IF_ERROR(store_.disk_faults.Explain(may_collect_more.status()));
  return may_expire_more || *may_merge_more || *may_collect_more;
}

Result<bool> Reclaimer::MergeFiles() {
  if (tables_to_merge_.empty()) {
    MutexLock lock(mutex_);
    const std::set<uint32_t> noted = std::exchange(tables_with_small_files_, {});
    lock.unlock();
    if (noted.empty()) return false;
    uint64_t files = 0;
    const Catalog::Held all = store_.catalog.HoldAll();
    for (const Family& family : all.database.families)
      files += CountTableFiles(store_.db(), family);
    if (std::cmp_less_equal(files, store_.rocks.memory.open_files)) return false;
    tables_to_merge_.assign(noted.begin(), noted.end());
  }
  const TablePointer table = store_.catalog.FindById(tables_to_merge_.back());
  tables_to_merge_.pop_back();
  if (table == nullptr) return true;
  WARMSTONE_RETURN_IF_ERROR(MergeSmallFiles(store_.catalog.Hold({table}).database,
                                            store_.rocks.options.target_file_size_base,
                                            cancels_step_));
  return true;
}

Result<bool> Reclaimer::CollectBlobs() {
  std::optional<BlobCollection> collection = std::exchange(collection_, std::nullopt);
  if (!collection) {
    const MutexLock lock(mutex_);
    if (tables_with_garbage_.empty()) return false;
    collection.emplace(tables_with_garbage_.extract(tables_with_garbage_.begin()).value());
  }
  const TablePointer table = store_.catalog.FindById(collection->table_id());
  if (table == nullptr) return true;
  WARMSTONE_ASSIGN_OR_RETURN(
      const bool has_more, collection->Step(store_.catalog.Hold({table}).database, cancels_step_));
  if (has_more) collection_ = collection;
  return true;
}

Status Reclaimer::FlushRangeDeletes() {
  const Gate::Pass pass = store_.gate.Enter();
  if (!pass) return StoreClosed();
  MutexLock lock(mutex_);
  const std::vector<DeletedRange> ranges = std::exchange(queue_, {});
  queued_bytes_ = 0;
  lock.unlock();
  for (const auto& [table_id, begin, end] : ranges) {
    hidden_bytes_[table_id] += HiddenBytes(store_.catalog, table_id, begin, end).value_or(0);
  }
  // Those that have been dropped, or flushed meanwhile.
  std::erase_if(hidden_bytes_, [this](const auto& entry) {
    const TablePointer table = store_.catalog.FindById(entry.first);
    return table == nullptr || !table->HasUnflushedRows();
  });

  const bool is_due = std::ranges::any_of(hidden_bytes_, [this](const auto& entry) {
    return IsWorthAFlush(entry.first, entry.second);
  });
  return is_due ? FlushEarly() : Status();
}

Result<bool> Reclaimer::CollectExpiredRows() {
  bool may_have_more = false;
  bool wants_flush = false;
  auto former = std::exchange(expiry_collections_, {});
  for (const TablePointer& table : store_.catalog.Tables()) {
    if (table->expires()) expiry_collections_[table->id] = std::move(former[table->id]);
  }
  for (auto& [table_id, collection] : expiry_collections_) {
    const TablePointer table = store_.catalog.FindById(table_id);
    if (table == nullptr) continue;
    const Catalog::Held held = store_.catalog.Hold({table});
    wants_flush = collection.WantsFlush(*table, held.database) || wants_flush;
    const Result<bool> has_compacted = collection.Step(*table, held.database, cancels_step_);
    static_cast<void>(store_.disk_faults.Explain(has_compacted.status()));
    may_have_more = may_have_more || has_compacted.value_or(false);
  }
  const Gate::Pass pass = store_.gate.Enter();
  if (pass && wants_flush) WARMSTONE_RETURN_IF_ERROR(FlushEarly());
  return may_have_more;
}

Status Reclaimer::FlushEarly() {
  if (SystemClock().Now() < next_flush_) return {};
  next_flush_ = SystemClock().Now() + kPauseBetweenFlushes;
  WARMSTONE_RETURN_IF_ERROR(store_.Flush());
  hidden_bytes_.clear();
  return {};
}

// If it is as much as a write buffer holds, or a quarter of the table.
bool Reclaimer::IsWorthAFlush(uint32_t table_id, uint64_t hidden_bytes) const {
  const Family family = store_.catalog.FamilyOf(table_id);
  const uint64_t with_blobs = WithBlobs(store_.catalog, table_id, hidden_bytes);
  if (family == nullptr || with_blobs < kLeastReclaimedBytes) return false;
  return with_blobs >= store_.rocks.options.write_buffer_size ||
         4 * hidden_bytes >=
             PropertyOf(store_.db(), family, rocksdb::DB::Properties::kLiveSstFilesSize);
}

}  // namespace warmstone::internal
