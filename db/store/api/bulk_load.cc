// Writing the table files of a bulk load. ingestion.cc makes them part of the table.

#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_writer.h>

#include <new>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/api/batch.h"
#include "db/store/api/calls.h"
#include "db/store/core/access.h"
#include "db/store/core/ingestion.h"
#include "util/errors.h"
#include "util/headroom.h"
#include "util/text.h"

namespace warmstone {
namespace internal {

class BulkLoadState final : public Lease {
 public:
  explicit BulkLoadState(std::shared_ptr<TableState> table)
      : Lease(Kind::kBulkLoad), table_(std::move(table)) {
    status_ = WithTable(table_.get(), [this] {
      return AsReadyWriter(table_->store, [this](Writer& store) { return Begin(store); });
    });
  }

  // What a fault keeps from being deleted goes at the next open.
  void Release() override {
    writer_.reset();
    for (const std::string& path : files_.paths) {
      store_->placed_files->DeleteFile(path, {}, nullptr).PermitUncheckedError();
    }
  }

  Status Add(std::string_view key, std::string_view value) {
    if (!status_.ok()) return status_;
    Status status = WithTable(table_.get(), [&] { return Append(key, value); });
    if (status.ok()) return status;
    End(std::move(status));
    return status_;
  }

  Status Commit() {
    if (!status_.ok()) return status_;
    Status status = FinishAndIngest();
    if (status.ok()) {
      End(SafeStatus(StatusCode::kInvalidArgument, {"the bulk load has been committed"}));
      return {};
    }
    End(std::move(status));
    return status_;
  }

 private:
  // A file's Bloom filter is built in memory, from eight bytes for each key.
  static constexpr uint64_t kMostRowsPerFile = uint64_t{1} << 22;

  Status Begin(Writer& store) {
    WARMSTONE_RETURN_IF_ERROR(store.disk_faults.CheckCanIngest());
    store_ = &store;
    Join(store.leases);
    return {};
  }

  void End(Status for_later_calls) {
    status_ = std::move(for_later_calls);
    static_cast<void>(leases()->Remove(*this));
  }

  Status Append(std::string_view key, std::string_view value) {
    const Change row{Change::Kind::kPut, key, value};
    WARMSTONE_RETURN_IF_ERROR(row.Check(table_.get()));
    // The row is copied into a block, and that into its compressed form.
    WARMSTONE_RETURN_IF_ERROR(SampleHeadroom(3 * (key.size() + value.size())));
    if (files_.paths.empty()) {
      files_.first_key = key;
    } else if (key <= files_.last_key) {
      return InvalidArgument("the keys of a bulk load must ascend, but " + Quote(key) +
                             " follows " + Quote(files_.last_key));
    }
    files_.last_key = key;

    if (writer_ == nullptr) WARMSTONE_RETURN_IF_ERROR(BeginFile());
    if (table_->expires())
      value = with_expiry_.assign(value) += EncodeExpiry(row.ExpiryIn(table_.get()));
    const rocksdb::Status put = writer_->Put(ToSlice(key), ToSlice(value));
    if (!put.ok()) return FromRocksDb(put);
    if (first_block_end_ == 0) first_block_end_ = writer_->FileSize();
    const bool full = ++rows_in_file_ == kMostRowsPerFile ||
                      writer_->FileSize() >= store_->rocks.options.target_file_size_base;
    return full ? FinishFile() : Status();
  }

  Status BeginFile() {
    rocksdb::Options options = store_->rocks.options;
    ApplyTableOptions(table_->options(), table_->expiry_clock, options);
    store_->rocks.indexes->Govern(options);
    rocksdb::EnvOptions file_options(options);
    file_options.use_direct_writes = options.use_direct_io_for_flush_and_compaction;
    writer_ = std::make_unique<rocksdb::SstFileWriter>(file_options, options, table_->family.get());
    rows_in_file_ = first_block_end_ = 0;

    PlacedDirectoryPtr placed = store_->placement.DirectoryForTable(table_->name);
    files_.begun_in.push_back(DirectoryOf(placed));
    files_.paths.push_back(store_->placed_files->AnnounceDraft(std::move(placed)));
    return FromRocksDb(writer_->Open(files_.paths.back()));
  }

  Status FinishFile() {
    files_.ends[files_.paths.back()] = {first_block_end_, writer_->FileSize()};
    return FromRocksDb(std::exchange(writer_, nullptr)->Finish());
  }

  Status FinishAndIngest() {
    WARMSTONE_RETURN_IF_ERROR(
        WithTable(table_.get(), [this] { return writer_ != nullptr ? FinishFile() : Status(); }));
    return WithStoreOf(table_.get(), [this] {
      return files_.paths.empty() ? Status() : Ingest(*store_, *table_, files_);
    });
  }

  const std::shared_ptr<TableState> table_;
  Status status_;  // Why it has ended.
  // These need a pass of the table or of the store.
  Writer* store_ = nullptr;
  LoadFiles files_;
  std::unique_ptr<rocksdb::SstFileWriter> writer_;  // Null between files.
  std::string with_expiry_;
  uint64_t rows_in_file_ = 0;
  uint64_t first_block_end_ = 0;
};

}  // namespace internal

BulkLoad Table::NewBulkLoad() const {
  return internal::Access::Make<BulkLoad>(
      std::unique_ptr<internal::BulkLoadState>(new (std::nothrow) internal::BulkLoadState(state_)));
}

BulkLoad::BulkLoad(std::unique_ptr<internal::BulkLoadState> state) : state_(std::move(state)) {}
BulkLoad::BulkLoad(BulkLoad&& other) noexcept = default;
BulkLoad::~BulkLoad() { Lease::Dispose(state_.release()); }

BulkLoad& BulkLoad::operator=(BulkLoad&& other) noexcept {
  ReplaceLease(state_, std::move(other.state_));
  return *this;
}

Status BulkLoad::Add(std::string_view key, std::string_view value) {
  if (state_ == nullptr) return internal::EmptyHandle();
  return Contained([&] { return state_->Add(key, value); });
}

Status BulkLoad::Commit() {
  if (state_ == nullptr) return internal::EmptyHandle();
  return Contained([&] { return state_->Commit(); });
}

}  // namespace warmstone
