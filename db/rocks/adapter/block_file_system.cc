#include "db/rocks/adapter/block_file_system.h"

#include <rocksdb/file_system.h>

#include <string>
#include <utility>

#include "db/blocks/block_context.h"
#include "db/blocks/table_reader.h"
#include "db/rocks/compat.h"

namespace warmstone {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

bool IsTablePath(const std::string& path) { return path.ends_with(".sst"); }

// A file that changes gets another identity when it is next opened, so nothing here is needed for
// right answers: it frees space.
class BlockFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  BlockFileSystem(std::shared_ptr<BlockContext> context, const std::shared_ptr<FileSystem>& disk)
      : FileSystemWrapper(disk), context_(std::move(context)) {}

  static const char* kClassName() { return "WarmstoneBlockFileSystem"; }
  const char* Name() const override { return kClassName(); }
  BlockLayer layer() const { return {context_, target_}; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    IOStatus status = target_->NewRandomAccessFile(path, options, file, debug);
    if (!status.ok() || !IsTablePath(path) || options.use_mmap_reads) return status;
    FileWindow tail;
    if (auto table = TableFile::Identify(*context_, target_, path, *file, tail)) {
      *file = NewTableReader(context_, std::move(table), std::move(tail));
    }
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    if (IsTablePath(path)) context_->registry.NoteCreated(path);
    return target_->NewWritableFile(path, options, file, debug);
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    return Unlink(path, [&] { return target_->DeleteFile(path, options, debug); });
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    const auto rename = [&] { return target_->RenameFile(from, to, options, debug); };
    if (!IsTablePath(to)) return Unlink(from, rename);  // As into the trash.

    const std::shared_ptr<TableRecord> record = context_->registry.Find(from);
    IOStatus status = rename();
    if (status.ok() && record != nullptr && from != to) {
      context_->registry.Add(to, record->layout);
      context_->registry.Remove(from);
    }
    return status;
  }

#if WARMSTONE_HAS_SUPPORTED_OPS
  void SupportedOps(int64_t& ops) override { ops = CachingFileSystemOps(); }
#endif

 private:
  template <typename Removal>
  IOStatus Unlink(const std::string& path, const Removal& remove) {
    if (!IsTablePath(path)) return remove();
    TableRegistry& registry = context_->registry;
    // An earlier process may have cached a file that this one never opened. One with other links,
    // as in a checkpoint, lives on.
    if (registry.Find(path) == nullptr && registry.MayBeOnFlashUnseen(path) && IsLastLink(path)) {
      TableFile::Open(*context_, target_, path, /*direct=*/false);
    }
    const std::shared_ptr<TableRecord> record = registry.Find(path);
    IOStatus status = remove();
    if (!status.ok()) return status;
    registry.Remove(path);
    if (record != nullptr) {
      for (const std::string& other : registry.PathsOf(record->layout.identity)) {
        if (target_->FileExists(other, {}, nullptr).IsNotFound()) registry.Remove(other);
      }
    }
    return status;
  }

  bool IsLastLink(const std::string& path) const {
    uint64_t links = 0;
    return !target_->NumFileLinks(path, {}, &links, nullptr).ok() || links <= 1;
  }

  const std::shared_ptr<BlockContext> context_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewBlockFileSystem(
    std::shared_ptr<BlockContext> context, const std::shared_ptr<rocksdb::FileSystem>& disk) {
  return std::make_shared<BlockFileSystem>(std::move(context), disk);
}

std::optional<BlockLayer> FindBlockLayer(const rocksdb::FileSystem& file_system) {
  const auto* const found = file_system.CheckedCast<BlockFileSystem>();
  if (found == nullptr) return std::nullopt;
  return found->layer();
}

}  // namespace warmstone
