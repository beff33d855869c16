// The listener and the collector of warming.h.

#include <rocksdb/comparator.h>
#include <rocksdb/db.h>
#include <rocksdb/table_properties.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/blocks/warming/heat_tracker.h"
#include "db/blocks/warming/warming_plan.h"
#include "db/rocks/adapter/warming.h"
#include "util/per_thread.h"

namespace warmstone {
namespace {

// RocksDB reports no end for a file that it abandons, or for a compaction at shutdown.
constexpr size_t kMaxOutputsPerThread = 4;
constexpr size_t kMaxCompactions = 1024;

// A table file being written. It owns nothing but heat, for it may be left behind on its thread.
struct Output {
  std::string path;
  std::weak_ptr<BlockCache> cache;
  std::weak_ptr<CompactionInputs> inputs;
  std::vector<BlockHeat> blocks;
};

// RocksDB announces a file, makes its collector and reports it finished, all on one thread.
struct ThreadOutputs {
  std::weak_ptr<Output> announced;
  std::deque<std::shared_ptr<Output>> unfinished;
};

// `users` may be null or another column family's.
std::unique_ptr<KeyOrder> OrderOf(const CompactionInputs& inputs,
                                  const rocksdb::Comparator* users) {
  const std::string& name = inputs.inputs().front().record->layout.comparator;
  for (const rocksdb::Comparator* comparator :
       {users, rocksdb::BytewiseComparator(), rocksdb::ReverseBytewiseComparator()}) {
    if (comparator != nullptr && comparator->Name() == name && comparator->timestamp_size() == 0) {
      return NewKeyOrder(*comparator);
    }
  }
  return nullptr;
}

class Collector final : public rocksdb::TablePropertiesCollector {
 public:
  // Does nothing without an `output`.
  Collector(std::shared_ptr<Output> output, const rocksdb::Comparator* comparator,
            uint32_t column_family_id)
      : output_(std::move(output)), cache_(output_ ? output_->cache.lock() : nullptr) {
    if (cache_ == nullptr) return;
    const std::shared_ptr<CompactionInputs> inputs = output_->inputs.lock();
    tracker_.emplace(*cache_, inputs, inputs ? OrderOf(*inputs, comparator) : nullptr,
                     column_family_id);
  }

  const char* Name() const override { return "WarmstoneWarming"; }

  // `file_bytes` is where the key's block will start.
  rocksdb::Status AddUserKey(const rocksdb::Slice& key, const rocksdb::Slice& /*value*/,
                             rocksdb::EntryType type, rocksdb::SequenceNumber /*sequence*/,
                             uint64_t file_bytes) override {
    if (tracker_ && type != rocksdb::kEntryRangeDeletion) {
      tracker_->AddKey(key.ToStringView(), file_bytes);
    }
    return rocksdb::Status::OK();
  }

  rocksdb::Status Finish(rocksdb::UserCollectedProperties* /*properties*/) override {
    if (tracker_) output_->blocks = tracker_->Finish();
    tracker_.reset();
    return rocksdb::Status::OK();
  }

  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }

 private:
  const std::shared_ptr<Output> output_;
  const std::shared_ptr<BlockCache> cache_;
  std::optional<HeatTracker> tracker_;
};

class CollectorFactory final : public rocksdb::TablePropertiesCollectorFactory {
 public:
  explicit CollectorFactory(const rocksdb::Comparator* comparator) : comparator_(comparator) {}

  const char* Name() const override { return "WarmstoneWarming"; }

  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context file) override {
    return new Collector(std::exchange(OfThisThread<ThreadOutputs>().announced, {}).lock(),
                         comparator_, file.column_family_id);
  }

 private:
  const rocksdb::Comparator* const comparator_;
};

// Until a compaction ends, its inputs serve the reads and keep their room on flash. Outputs are
// warmed as they are finished while both fit; the rest wait, and then take their inputs' place.
struct Compaction {
  std::shared_ptr<CompactionInputs> inputs;
  uint64_t spare_bytes = 0;    // Free flash, for outputs that need more than their inputs had.
  uint64_t overlap_bytes = 0;  // What may still be warmed before the end.
  std::vector<std::pair<std::string, WarmingPlan>> postponed;
};

class Listener final : public rocksdb::EventListener {
 public:
  Listener(BlockLayer layer, bool direct)
      : cache_(std::move(layer.cache)), disk_(std::move(layer.disk)), direct_(direct) {}

  void OnCompactionBegin(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override {
    std::vector<CompactionInputs::Input> inputs = CacheableInputs(*db, job);
    const JobId id{db->GetName(), job.job_id};
    TakeCompaction(id);
    if (inputs.empty()) return;
    const uint64_t usable_bytes = cache_->usable_bytes();
    const uint64_t free_bytes = usable_bytes - std::min(usable_bytes, cache_->flash().used_bytes());
    Compaction compaction{
        .inputs = std::make_shared<CompactionInputs>(*cache_, disk_, direct_, std::move(inputs)),
        .spare_bytes = free_bytes,
        .overlap_bytes = std::max(free_bytes, usable_bytes / 16)};
    const MutexLock lock(mutex_);
    if (compactions_.size() >= kMaxCompactions) compactions_.erase(compactions_.begin());
    compactions_[id] = std::move(compaction);
  }

  void OnTableFileCreationStarted(const rocksdb::TableFileCreationBriefInfo& file) override {
    ThreadOutputs& outputs = OfThisThread<ThreadOutputs>();
    outputs.announced.reset();
    std::shared_ptr<CompactionInputs> inputs;
    {
      const MutexLock lock(mutex_);
      if (const Compaction* compaction = CompactionOf(file)) inputs = compaction->inputs;
    }
    if (inputs == nullptr && cache_->hot_keys().empty()) return;
    if (outputs.unfinished.size() >= kMaxOutputsPerThread) outputs.unfinished.pop_front();
    outputs.announced = outputs.unfinished.emplace_back(
        std::make_shared<Output>(Output{file.file_path, cache_, inputs, {}}));
  }

  void OnTableFileCreated(const rocksdb::TableFileCreationInfo& file) override {
    std::vector<BlockHeat> blocks;
    std::erase_if(OfThisThread<ThreadOutputs>().unfinished, [&](const auto& written) {
      if (written->path != file.file_path) return false;
      blocks = std::move(written->blocks);
      return true;
    });
    const bool any_hot = std::ranges::any_of(blocks, [](const BlockHeat& block) {
      return block.block_bytes > 0 || block.scanned_bytes > 0 || block.key_heat > 0;
    });
    if (!any_hot || !file.status.ok()) return;
    const auto output = cache_->Open(*disk_, file.file_path, direct_);
    if (output == nullptr || output->policy() == CachePolicy::kNone) return;

    MutexLock lock(mutex_);
    Compaction* compaction = CompactionOf(file);
    uint64_t no_spare_bytes = 0;
    WarmingPlan plan(blocks, output->layout(),
                     compaction ? compaction->spare_bytes : no_spare_bytes);
    if (compaction != nullptr && plan.bytes() > compaction->overlap_bytes) {
      compaction->postponed.emplace_back(file.file_path, std::move(plan));
      return;
    }
    if (compaction != nullptr) compaction->overlap_bytes -= plan.bytes();
    lock.unlock();
    plan.CarryOut(*output);
  }

  // An SstFileManager deletes through the Env that it was made with, which may not be ours.
  void OnTableFileDeleted(const rocksdb::TableFileDeletionInfo& file) override {
    if (file.status.ok()) cache_->registry().Remove(file.file_path);
  }

  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override {
    const Compaction compaction = TakeCompaction({db->GetName(), job.job_id});
    if (compaction.postponed.empty() || !job.status.ok()) return;
    for (const auto& input : compaction.inputs->inputs()) cache_->registry().Free(*input.record);
    for (const auto& [path, plan] : compaction.postponed) {
      if (const auto output = cache_->Open(*disk_, path, direct_)) plan.CarryOut(*output);
    }
  }

 private:
  using JobId = std::pair<std::string, int>;

  std::vector<CompactionInputs::Input> CacheableInputs(
      rocksdb::DB& db, const rocksdb::CompactionJobInfo& job) const {
    std::map<uint64_t, CompactionInputs::Input> by_number;
    for (size_t i = 0; i < job.input_files.size() && i < job.input_file_infos.size(); ++i) {
      std::shared_ptr<FileRecord> record = cache_->registry().Find(job.input_files[i]);
      if (record != nullptr && record->policy != CachePolicy::kNone) {
        by_number[job.input_file_infos[i].file_number] = {job.input_files[i], std::move(record)};
      }
    }
    if (by_number.empty()) return {};
    std::vector<rocksdb::LiveFileMetaData> live_files;
    db.GetLiveFilesMetaData(&live_files);
    std::vector<CompactionInputs::Input> inputs;
    for (rocksdb::LiveFileMetaData& live : live_files) {
      auto input = by_number.extract(live.file_number);
      if (input.empty()) continue;
      input.mapped().smallest_key = std::move(live.smallestkey);
      input.mapped().largest_key = std::move(live.largestkey);
      inputs.push_back(std::move(input.mapped()));
    }
    return inputs;
  }

  Compaction* CompactionOf(const rocksdb::TableFileCreationBriefInfo& file) REQUIRES(mutex_) {
    if (file.reason != rocksdb::TableFileCreationReason::kCompaction) return nullptr;
    const auto found = compactions_.find({file.db_name, file.job_id});
    return found == compactions_.end() ? nullptr : &found->second;
  }

  Compaction TakeCompaction(const JobId& id) {
    const MutexLock lock(mutex_);
    auto found = compactions_.extract(id);
    return found.empty() ? Compaction() : std::move(found.mapped());
  }

  const std::shared_ptr<BlockCache> cache_;
  const std::shared_ptr<Disk> disk_;
  const bool direct_;
  Mutex mutex_;
  std::map<JobId, Compaction> compactions_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<rocksdb::EventListener> NewWarmingListener(BlockLayer layer, bool direct) {
  return std::make_shared<Listener>(std::move(layer), direct);
}

std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewWarmingCollectorFactory(
    const rocksdb::Comparator* comparator) {
  return std::make_shared<CollectorFactory>(comparator);
}

}  // namespace warmstone
