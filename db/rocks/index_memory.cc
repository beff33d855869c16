#include "db/rocks/index_memory.h"

#include <rocksdb/convenience.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/options_type.h>

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "db/metrics/read_context.h"
#include "db/rocks/file_types.h"

namespace warmstone {
namespace {

using rocksdb::BlockBasedTableOptions;
using rocksdb::ConfigOptions;
using rocksdb::TableFactory;

std::shared_ptr<TableFactory> NewPagingFactory(BlockBasedTableOptions table) {
  table.cache_index_and_filter_blocks = true;
  table.pin_top_level_index_and_filter = false;
  table.pin_l0_filter_and_index_blocks_in_cache = false;
  table.metadata_cache_options = {};
  table.index_type = BlockBasedTableOptions::kTwoLevelIndexSearch;
  // Before 9.5, partitions of prefixes alone can hide rows.
  table.partition_filters = table.whole_key_filtering;
  return std::shared_ptr<TableFactory>(rocksdb::NewBlockBasedTableFactory(table));
}

// With these, the OPTIONS file shows a wrapper as the factory that it has registered.
const std::unordered_map<std::string, rocksdb::OptionTypeInfo>* OptionsOfWrappedFactory() {
  static const auto* const options = [] {
    std::unordered_set<std::string> names;
    std::unique_ptr<TableFactory>(rocksdb::NewBlockBasedTableFactory())
        ->GetOptionNames({}, &names)
        .PermitUncheckedError();
    auto* const all = new std::unordered_map<std::string, rocksdb::OptionTypeInfo>;
    const auto print = [](const ConfigOptions& config, const std::string& name, const void* factory,
                          std::string* value) {
      // It fails for those that RocksDB leaves out, and so does an empty value.
      static_cast<const TableFactory*>(factory)
          ->GetOption(config, name, value)
          .PermitUncheckedError();
      return rocksdb::Status::OK();
    };
    for (const std::string& name : names) {
      all->emplace(
          name, rocksdb::OptionTypeInfo(0, rocksdb::OptionType::kUnknown).SetSerializeFunc(print));
    }
    return all;
  }();
  return options;
}

}  // namespace

class IndexMemory::Factory final : public TableFactory {
 public:
  Factory(std::shared_ptr<IndexMemory> memory, std::shared_ptr<TableFactory> holding,
          uint64_t building_bytes)
      : memory_(std::move(memory)),
        holding_(std::move(holding)),
        paging_(NewPagingFactory(*holding_->GetOptions<BlockBasedTableOptions>())),
        building_bytes_(building_bytes) {
    RegisterOptions("WarmstoneWrappedFactory", holding_.get(), OptionsOfWrappedFactory());
  }

  using TableFactory::NewTableReader;
  rocksdb::Status NewTableReader(const rocksdb::ReadOptions& read,
                                 const rocksdb::TableReaderOptions& options,
                                 std::unique_ptr<rocksdb::RandomAccessFileReader>&& file,
                                 uint64_t file_bytes, std::unique_ptr<rocksdb::TableReader>* reader,
                                 bool prefetches_index) const override {
    const bool holds = ThisThreadReads().may_hold_index;
    if (!holds) memory_->may_page_ = true;
    return (holds ? holding_ : paging_)
        ->NewTableReader(read, options, std::move(file), file_bytes, reader,
                         holds && prefetches_index);
  }

  // Half stays free, since a compaction's inputs are held until all its outputs are.
  rocksdb::TableBuilder* NewTableBuilder(const rocksdb::TableBuilderOptions& options,
                                         rocksdb::WritableFileWriter* file) const override {
    const bool has_room = memory_->held_bytes_ + building_bytes_ <= memory_->limit_bytes_ / 2;
    return (has_room ? holding_ : paging_)->NewTableBuilder(options, file);
  }

  // To everybody else it is the factory that was configured.
  const char* Name() const override { return holding_->Name(); }
  const Customizable* Inner() const override { return holding_.get(); }
  bool IsDeleteRangeSupported() const override { return true; }
  std::string GetPrintableOptions() const override { return holding_->GetPrintableOptions(); }
  rocksdb::Status PrepareOptions(const ConfigOptions& config) override {
    const rocksdb::Status status = holding_->PrepareOptions(config);
    return status.ok() ? paging_->PrepareOptions(config) : status;
  }
  rocksdb::Status ValidateOptions(const rocksdb::DBOptions& database,
                                  const rocksdb::ColumnFamilyOptions& family) const override {
    return holding_->ValidateOptions(database, family);
  }
  bool AreEquivalent(const ConfigOptions& config, const Configurable* other,
                     std::string* mismatch) const override {
    return other == this || holding_->AreEquivalent(config, other, mismatch);
  }
  // It overrides from 9.8 on.
  std::unique_ptr<TableFactory> Clone() const {  // NOLINT(modernize-use-override)
    return std::make_unique<Factory>(memory_, holding_, building_bytes_);
  }

 private:
  const std::shared_ptr<IndexMemory> memory_;
  const std::shared_ptr<TableFactory> holding_;
  const std::shared_ptr<TableFactory> paging_;
  const uint64_t building_bytes_;
};

class IndexMemory::HeldFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  HeldFile(std::unique_ptr<FSRandomAccessFile> file, std::shared_ptr<IndexMemory> memory,
           uint64_t bytes)
      : FSRandomAccessFileOwnerWrapper(std::move(file)),
        memory_(std::move(memory)),
        bytes_(bytes) {}
  ~HeldFile() override { memory_->held_bytes_ -= bytes_; }

 private:
  const std::shared_ptr<IndexMemory> memory_;
  const uint64_t bytes_;
};

// RocksDB opens a file, and then has the factory make its reader, on one thread.
class IndexMemory::WeighingFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  WeighingFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<IndexMemory> memory,
                     std::shared_ptr<Meter> meter)
      : FileSystemWrapper(base), memory_(std::move(memory)), meter_(std::move(meter)) {}

  const char* Name() const override { return "WarmstoneWeighingFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (!status.ok()) return status;
    // What has not been identified is a bulk load on its way in, or very old, or damaged.
    const std::shared_ptr<MeteredFile> metered = meter_->File(path);
    const TableLayout* const layout = metered->table() != nullptr ? &metered->layout() : nullptr;
    const uint64_t bytes = layout != nullptr ? layout->index_bytes : 0;
    const bool holds = layout == nullptr || (!layout->is_partitioned && memory_->TryToHold(bytes));
    if (holds && bytes > 0) *file = std::make_unique<HeldFile>(std::move(*file), memory_, bytes);
    ThisThreadReads().may_hold_index = holds;
    return status;
  }

 private:
  const std::shared_ptr<IndexMemory> memory_;
  const std::shared_ptr<Meter> meter_;
};

std::shared_ptr<rocksdb::FileSystem> IndexMemory::Watch(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter) {
  return std::make_shared<WeighingFileSystem>(base, shared_from_this(), std::move(meter));
}

void IndexMemory::Govern(rocksdb::ColumnFamilyOptions& options) {
  const auto* const table = options.table_factory->GetOptions<BlockBasedTableOptions>();
  if (table == nullptr) return;
  if (table->cache_index_and_filter_blocks ||
      table->index_type == BlockBasedTableOptions::kTwoLevelIndexSearch) {
    may_page_ = true;
  }
  // A whole filter is built from eight bytes for each key, and a row may take little more than 100.
  const uint64_t building_bytes = options.target_file_size_base / 16;
  options.table_factory =
      std::make_shared<Factory>(shared_from_this(), options.table_factory, building_bytes);
}

bool IndexMemory::TryToHold(uint64_t bytes) {
  if (held_bytes_.fetch_add(bytes) + bytes <= limit_bytes_) return true;
  held_bytes_ -= bytes;
  return false;
}

}  // namespace warmstone
