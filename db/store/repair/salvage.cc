#include "db/store/repair/salvage.h"

#include <rocksdb/iterator.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <utility>

#include "db/rocks/adapter/rocksdb_disk.h"
#include "db/rocks/compat.h"
#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

using rocksdb::Slice;

// It has no readahead, batches or direct reads of its own, so every read comes through Read().
class EmptiedFile final : public FSRandomAccessFile {
 public:
  EmptiedFile(std::unique_ptr<FSRandomAccessFile> file, DamagedBlocks& damaged,
              const uint64_t& tested_bytes)
      : file_(std::move(file)), damaged_(damaged), tested_bytes_(tested_bytes) {}

  IOStatus Read(uint64_t offset, size_t bytes, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    IOStatus status = ReadAround(offset, bytes, options, result, scratch, debug);
    if (offset >= tested_bytes_) return status;
    if (status.ok() && damaged_.checker.IsBlock(offset, result->ToStringView())) return status;
    damaged_.bytes_by_offset[offset] = bytes;
    return ReadAround(offset, bytes, options, result, scratch, debug);
  }

  IOStatus Prefetch(uint64_t /*offset*/, size_t /*bytes*/, const IOOptions& /*options*/,
                    IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  // Reads around the damaged blocks, whose sectors may be unreadable.
  IOStatus ReadAround(uint64_t offset, size_t bytes, const IOOptions& options, Slice* result,
                      char* scratch, IODebugContext* debug) const {
    const auto& blocks = damaged_.bytes_by_offset;
    size_t done = 0;
    while (done < bytes) {
      const uint64_t at = offset + done;
      const auto next = blocks.upper_bound(at);
      if (next != blocks.begin()) {
        const auto [start, block_bytes] = *std::prev(next);
        if (at < start + block_bytes) {
          done += damaged_.checker.EmptyBlock(start, block_bytes)
                      .copy(scratch + done, bytes - done, at - start);
          continue;
        }
      }
      const size_t wanted = std::min(bytes - done, next == blocks.end() ? bytes : next->first - at);
      Slice part;
      IOStatus status = file_->Read(at, wanted, options, &part, scratch + done, debug);
      if (!status.ok()) return status;
      done += part.size();
      if (part.size() < wanted) break;
    }
    if (const uint64_t at = damaged_.sequence_offset; at > offset && at + 8 <= offset + done) {
      std::fill_n(scratch + (at - offset), 8, '\0');
    }
    *result = {scratch, done};
    return IOStatus::OK();
  }

  const std::unique_ptr<FSRandomAccessFile> file_;
  DamagedBlocks& damaged_;
  const uint64_t& tested_bytes_;
};

struct SalvagingFileSystem final : rocksdb::FileSystemWrapper {
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneSalvagingFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    FileOptions buffered = options;
    buffered.use_direct_reads = false;
    IOStatus status = target()->NewRandomAccessFile(path, buffered, file, debug);
    if (const auto found = damaged.find(LeafOf(path)); status.ok() && found != damaged.end()) {
      *file = std::make_unique<EmptiedFile>(std::move(*file), found->second, tested_bytes);
    }
    return status;
  }

  std::map<std::string, DamagedBlocks> damaged;  // By the file's name.
  // Each read below this offset is taken for one block, which is noted if it is damaged.
  uint64_t tested_bytes = 0;
};

// Only the keys matter.
class AnyMerge final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "WarmstoneAnyMerge"; }
  bool FullMergeV2(const MergeOperationInput& /*in*/,
                   MergeOperationOutput* /*out*/) const override {
    return true;
  }
};

rocksdb::Options OptionsToReadEveryBlockAlone(rocksdb::Env& env) {
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  table.initial_auto_readahead_size = table.max_auto_readahead_size = 0;
  rocksdb::Options options;
  options.env = &env;
  options.merge_operator = std::make_shared<AnyMerge>();
  options.max_sequential_skip_in_iterations = UINT64_MAX;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

// Returns whether `rows` got to the end.
bool NoteGaps(rocksdb::Iterator& rows, DamagedBlocks& damaged) {
  std::optional<std::string> key_before;
  size_t known_blocks = 0;
  for (rows.SeekToFirst();; rows.Next()) {
    std::optional<std::string> key;
    if (rows.Valid()) key = rows.key().ToString();
    if (damaged.bytes_by_offset.size() > known_blocks) damaged.gaps.push_back({key_before, key});
    known_blocks = damaged.bytes_by_offset.size();
    if (!key) return rows.status().ok();
    key_before = std::move(key);
  }
}

}  // namespace

Result<std::optional<DamagedBlocks>> FindDamagedBlocks(
    const std::shared_ptr<rocksdb::FileSystem>& disk, const std::string& path) {
  std::unique_ptr<FSRandomAccessFile> file;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(disk->NewRandomAccessFile(path, {}, &file, nullptr)));
  FileWindow tail;
  const std::optional<TableLayout> layout =
      RocksDbFile(*NewRocksDbDisk(disk), path, std::move(file)).Identify(tail, TableSecret::kOmit);
  if (!layout) return std::optional<DamagedBlocks>();
  if (layout->format_version > kNewestReadableTableFormat) {
    return Status(StatusCode::kNotSupported, path + " was written by a newer RocksDB");
  }

  const auto files = std::make_shared<SalvagingFileSystem>(disk);
  DamagedBlocks& damaged = files->damaged[LeafOf(path)] = {.checker = layout->checker};
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(files);
  rocksdb::SstFileReader reader(OptionsToReadEveryBlockAlone(*env));
  rocksdb::Status status = reader.Open(path);
  if (status.ok()) {
    damaged.sequence_offset = reader.GetTableProperties()->external_sst_file_global_seqno_offset;
    files->tested_bytes = layout->data_bytes;
    const std::unique_ptr<rocksdb::Iterator> rows(reader.NewIterator({}));
    if (NoteGaps(*rows, damaged)) return std::optional(std::move(damaged));
    status = rows->status();
  }
  // Such as a compression that this RocksDB was built without.
  if (status.IsNotSupported())
    return Status(StatusCode::kNotSupported, path + ": " + status.ToString());
  return std::optional<DamagedBlocks>();
}

std::shared_ptr<rocksdb::FileSystem> WithBlocksEmptied(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::map<std::string, DamagedBlocks> blocks) {
  auto files = std::make_shared<SalvagingFileSystem>(base);
  files->damaged = std::move(blocks);
  return files;
}

}  // namespace warmstone
