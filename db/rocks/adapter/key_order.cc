// RocksDB offers no way to ask an index, and its formats and compressions are many. So this seeks
// with RocksDB's own reader, over a file that declines to read data and notes what was asked for.

#include <rocksdb/comparator.h>
#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <string>
#include <utility>

#include "db/rocks/adapter/warming.h"
#include "db/rocks/file_types.h"
#include "db/rocks/status.h"

namespace warmstone {
namespace {

struct OpenIndex {
  std::shared_ptr<TableFile> file;
  bool declines_data = false;  // Opening may read data blocks along with the file's end.
  std::unique_ptr<rocksdb::Env> env;
  std::optional<rocksdb::SstFileReader> reader;
};

class DatalessFile final : public FSRandomAccessFile {
 public:
  explicit DatalessFile(const OpenIndex& index) : index_(index) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& /*options*/, rocksdb::Slice* result,
                char* scratch, IODebugContext* /*debug*/) const override {
    const TableLayout& layout = index_.file->layout();
    result->clear();
    if (index_.declines_data && offset < layout.data_bytes) {
      ThisThreadReads().last_block = {layout.identity, offset, static_cast<uint32_t>(size)};
      return IOStatus::IOError();
    }
    if (offset >= layout.file_bytes) return IOStatus::OK();
    size = std::min(size, layout.file_bytes - offset);
    const Status status = index_.file->ReadDisk({offset, {scratch, size}, kBackgroundRead});
    if (status.ok()) *result = {scratch, size};
    return ToRocksDb(status);
  }

 private:
  const OpenIndex& index_;
};

class DatalessFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit DatalessFileSystem(const OpenIndex& index)
      : FileSystemWrapper(FileSystem::Default()), index_(index) {}

  const char* Name() const override { return "WarmstoneDatalessFileSystem"; }

  IOStatus GetFileSize(const std::string& /*path*/, const IOOptions& /*options*/, uint64_t* bytes,
                       IODebugContext* /*debug*/) override {
    *bytes = index_.file->layout().file_bytes;
    return IOStatus::OK();
  }

  IOStatus NewRandomAccessFile(const std::string& /*path*/, const FileOptions& /*options*/,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* /*debug*/) override {
    *file = std::make_unique<DatalessFile>(index_);
    return IOStatus::OK();
  }

 private:
  const OpenIndex& index_;
};

// A BlockLocator.
struct SeekingLocator {
  std::optional<BlockRange> operator()(std::string_view user_key) {
    BlockAddress& asked_for = ThisThreadReads().last_block;
    const ScopedValue none_yet(asked_for, BlockAddress());
    iterator->Seek(ToSlice(user_key));
    // RocksDB does not try the same block twice running: it repeats the error.
    if (asked_for.bytes > 0) {
      block = {asked_for.offset, asked_for.bytes};
    } else if (iterator->status().ok()) {
      block.reset();
    }
    return block;
  }

  std::shared_ptr<OpenIndex> index;
  std::shared_ptr<rocksdb::Iterator> iterator;
  std::optional<BlockRange> block = std::nullopt;
};

class RocksDbKeyOrder final : public KeyOrder {
 public:
  explicit RocksDbKeyOrder(const rocksdb::Comparator& comparator) : comparator_(comparator) {}

  int Compare(std::string_view a, std::string_view b) const override {
    return comparator_.Compare(ToSlice(a), ToSlice(b));
  }

  BlockIndex ReadIndex(std::shared_ptr<TableFile> file) const override {
    const auto index = std::make_shared<OpenIndex>();
    index->file = std::move(file);
    index->env = rocksdb::NewCompositeEnv(std::make_shared<DatalessFileSystem>(*index));

    rocksdb::BlockBasedTableOptions table;
    table.no_block_cache = true;
    table.max_auto_readahead_size = 0;
    rocksdb::Options options;
    options.env = index->env.get();
    options.comparator = &comparator_;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    if (!index->reader.emplace(options).Open(index->file->disk_file().path()).ok()) return nullptr;
    index->declines_data = true;
    return [index] {
      rocksdb::ReadOptions read;
      read.total_order_seek = true;
      return SeekingLocator{index,
                            std::shared_ptr<rocksdb::Iterator>(index->reader->NewIterator(read))};
    };
  }

 private:
  const rocksdb::Comparator& comparator_;
};

}  // namespace

std::unique_ptr<KeyOrder> NewKeyOrder(const rocksdb::Comparator& comparator) {
  return std::make_unique<RocksDbKeyOrder>(comparator);
}

}  // namespace warmstone
