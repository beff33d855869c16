#include "db/store/integrity/manifest_history.h"

#include <functional>
#include <set>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/placement/links.h"
#include "util/errors.h"

namespace warmstone {
namespace {

using TextSink = std::function<Status(std::string_view bytes)>;

// Of the edits that `manifest` has taken in.
Status CopyWithoutHistory(const Directory& directory, const std::string& name,
                          const Manifest& manifest, const TextSink& write) {
  constexpr size_t kPieceBytes = size_t{1} << 20;  // Whole blocks, so the rest frames as all would.
  std::set<uint64_t> live;
  for (const auto& [file_name, file] : LiveFilesOf(manifest)) live.insert(FileNumberOf(file_name));
  uint64_t edits = 0;
  std::string unwritten;
  Status written;
  WARMSTONE_RETURN_IF_ERROR(LogScan(name, SIZE_MAX).Continue(directory, [&](std::string_view edit) {
    if (++edits > manifest.edits || !written.ok()) return;
    std::string rest = EditWithOnly(edit, live);
    PadEdit(rest, edit.size());
    AppendLogRecord(unwritten, rest);
    const size_t ready_bytes = unwritten.size() - unwritten.size() % kPieceBytes;
    if (ready_bytes == 0) return;
    written = write(std::string_view(unwritten).substr(0, ready_bytes));
    unwritten.erase(0, ready_bytes);
  }));
  if (edits < manifest.edits)
    return {StatusCode::kCorruption, directory / name + " does not read the same twice"};
  return written.ok() ? write(unwritten) : written;
}

Status CopyFrom(uint64_t offset, const Directory& directory, const std::string& name,
                const TextSink& write) {
  std::unique_ptr<FSSequentialFile> file;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(directory.file_system().NewSequentialFile(directory / name, {}, &file, nullptr)));
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Skip(offset)));
  std::string buffer(size_t{32} << 10, '\0');
  while (true) {
    rocksdb::Slice piece;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(file->Read(buffer.size(), {}, &piece, buffer.data(), nullptr)));
    if (piece.empty()) return {};
    WARMSTONE_RETURN_IF_ERROR(write(piece.ToStringView()));
  }
}

}  // namespace

struct ManifestScrubber::OpenManifest {
  OpenManifest(Directory home, std::string leaf, std::unique_ptr<FSWritableFile> opened)
      : directory(std::move(home)), name(std::move(leaf)), file(std::move(opened)) {}

  Status Scrub() {
    const MutexLock lock(mutex);
    if (is_closed) return {StatusCode::kBusy, directory / name + " is being replaced"};
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Flush({}, nullptr)));
    const std::string draft = NewDraftName();
    FileOptions options;
    options.use_mmap_writes = false;
    std::unique_ptr<FSWritableFile> copy;
    Status written = FromRocksDb(
        directory.file_system().NewWritableFile(directory / draft, options, &copy, nullptr));
    if (written.ok()) written = WriteScrubbed(*copy);
    Status status = written.ok() ? directory.Rename(draft, name) : written;
    // A renaming that has failed may have happened all the same.
    if (!written.ok() || (!status.ok() && !directory.Lacks(draft))) {
      static_cast<void>(directory.Delete(draft));
      return status;
    }
    file = std::move(copy);
    name_is_durable = false;
    return SyncName();
  }

  Status WriteScrubbed(FSWritableFile& copy) const {
    ManifestReader reader;
    LogScan scan(name, SIZE_MAX);
    WARMSTONE_RETURN_IF_ERROR(
        scan.Continue(directory, [&](std::string_view edit) { reader.Add(edit); }));
    WARMSTONE_RETURN_IF_ERROR(NamingFile(directory / name, reader.status()));
    if (scan.ending() == LogScan::Ending::kDamaged)
      return {StatusCode::kCorruption, directory / name + " is damaged"};
    uint64_t copied_bytes = 0;
    const TextSink append = [&](std::string_view bytes) {
      copied_bytes += bytes.size();
      return FromRocksDb(copy.Append(ToSlice(bytes), {}, nullptr));
    };
    WARMSTONE_RETURN_IF_ERROR(CopyWithoutHistory(directory, name, reader.manifest(), append));
    WARMSTONE_RETURN_IF_ERROR(
        CopyFrom(copied_bytes, directory, name, append));  // An edit under way.
    return FromRocksDb(copy.Sync({}, nullptr));
  }

  // Until it is, a crash could bring back the original, without the edits since.
  Status SyncName() REQUIRES(mutex) {
    if (!name_is_durable) WARMSTONE_RETURN_IF_ERROR(directory.Sync());
    name_is_durable = true;
    return {};
  }

  const Directory directory;
  const std::string name;
  Mutex mutex;
  std::unique_ptr<FSWritableFile> file GUARDED_BY(mutex);
  bool name_is_durable GUARDED_BY(mutex) = true;
  bool is_closed GUARDED_BY(mutex) = false;
};

class ManifestScrubber::File final : public FSWritableFile {
 public:
  explicit File(std::shared_ptr<OpenManifest> manifest) : manifest_(std::move(manifest)) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const MutexLock lock(manifest_->mutex);
    return manifest_->file->Append(data, options, debug);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Flush(const IOOptions& options, IODebugContext* debug) override {
    const MutexLock lock(manifest_->mutex);
    return manifest_->file->Flush(options, debug);
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const MutexLock lock(manifest_->mutex);
    const Status named = manifest_->SyncName();
    return named.ok() ? manifest_->file->Sync(options, debug) : ToRocksDb(named);
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    const MutexLock lock(manifest_->mutex);
    manifest_->is_closed = true;
    return manifest_->file->Close(options, debug);
  }
  uint64_t GetFileSize(const IOOptions& options, IODebugContext* debug) override {
    const MutexLock lock(manifest_->mutex);
    return manifest_->file->GetFileSize(options, debug);
  }
  void SetPreallocationBlockSize(size_t bytes) override {
    const MutexLock lock(manifest_->mutex);
    manifest_->file->SetPreallocationBlockSize(bytes);
  }
  void PrepareWrite(size_t offset, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) override {
    const MutexLock lock(manifest_->mutex);
    manifest_->file->PrepareWrite(offset, bytes, options, debug);
  }

 private:
  const std::shared_ptr<OpenManifest> manifest_;
};

// One that begins meanwhile names only live files.
Status ManifestScrubber::Scrub() {
  MutexLock lock(mutex_);
  const std::shared_ptr<OpenManifest> manifest = newest_.lock();
  lock.unlock();
  if (manifest != nullptr) return manifest->Scrub();
  return {StatusCode::kIoError, "a write to the MANIFEST of " + directory_ + " has failed"};
}

IOStatus ManifestScrubber::NewWritableFile(const std::string& path, const FileOptions& options,
                                           std::unique_ptr<FSWritableFile>* file,
                                           IODebugContext* debug) {
  IOStatus status = target()->NewWritableFile(path, options, file, debug);
  if (!status.ok() || !LeafOf(path).starts_with("MANIFEST-")) return status;
  const auto manifest = std::make_shared<OpenManifest>(Directory(*target(), directory_),
                                                       LeafOf(path), std::move(*file));
  *file = std::make_unique<File>(manifest);
  const MutexLock lock(mutex_);
  newest_ = manifest;
  return status;
}

}  // namespace warmstone
