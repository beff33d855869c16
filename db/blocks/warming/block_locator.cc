#include "db/blocks/warming/block_locator.h"

#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <string>
#include <utility>

#include "db/rocks/adapter/metered_file_system.h"

namespace warmstone {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOStatus;

// Set while this thread is locating a key.
thread_local std::optional<BlockRange>* asked_for = nullptr;

class DatalessFile final : public rocksdb::FSRandomAccessFile {
 public:
  explicit DatalessFile(std::shared_ptr<TableFile> file) : file_(std::move(file)) {}

  IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& /*options*/,
                rocksdb::Slice* result, char* scratch, IODebugContext* /*debug*/) const override {
    const TableLayout& layout = file_->layout();
    result->clear();
    if (asked_for != nullptr && offset < layout.data_bytes) {
      *asked_for = {offset, size};
      return IOStatus::IOError();
    }
    if (offset >= layout.file_bytes) return IOStatus::OK();
    size = std::min(size, layout.file_bytes - offset);
    IOStatus status = file_->ReadDisk(offset, {scratch, size}, BackgroundRead());
    if (status.ok()) *result = {scratch, size};
    return status;
  }

 private:
  std::shared_ptr<TableFile> file_;
};

class DatalessFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit DatalessFileSystem(std::shared_ptr<TableFile> file)
      : FileSystemWrapper(FileSystem::Default()), file_(std::move(file)) {}

  const char* Name() const override { return "WarmstoneDatalessFileSystem"; }

  IOStatus GetFileSize(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                       uint64_t* bytes, IODebugContext* /*debug*/) override {
    *bytes = file_->layout().file_bytes;
    return IOStatus::OK();
  }

  IOStatus NewRandomAccessFile(const std::string& /*path*/, const rocksdb::FileOptions& /*options*/,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* /*debug*/) override {
    *file = std::make_unique<DatalessFile>(file_);
    return IOStatus::OK();
  }

 private:
  std::shared_ptr<TableFile> file_;
};

}  // namespace

BlockLocator::BlockLocator() = default;
BlockLocator::~BlockLocator() = default;

std::shared_ptr<BlockLocator> BlockLocator::Open(std::shared_ptr<TableFile> file,
                                                 const rocksdb::Comparator& comparator) {
  const std::string path = file->path();
  auto locator = std::make_shared<BlockLocator>();
  locator->env_ = rocksdb::NewCompositeEnv(std::make_shared<DatalessFileSystem>(std::move(file)));

  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  table.max_auto_readahead_size = 0;
  rocksdb::Options options;
  options.env = locator->env_.get();
  options.comparator = &comparator;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  locator->reader_ = std::make_unique<rocksdb::SstFileReader>(options);
  return locator->reader_->Open(path).ok() ? locator : nullptr;
}

BlockLocator::Cursor::Cursor(std::shared_ptr<BlockLocator> locator) : locator_(std::move(locator)) {
  rocksdb::ReadOptions options;
  options.total_order_seek = true;
  iterator_.reset(locator_->reader_->NewIterator(options));
}

BlockLocator::Cursor::~Cursor() = default;

std::optional<BlockRange> BlockLocator::Cursor::Locate(const rocksdb::Slice& user_key) {
  std::optional<BlockRange> block;
  asked_for = &block;
  iterator_->Seek(user_key);
  asked_for = nullptr;
  // RocksDB does not try the same block twice running: it repeats the error.
  if (block || iterator_->status().ok()) previous_ = block;
  return previous_;
}

}  // namespace warmstone
