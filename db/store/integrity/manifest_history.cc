#include "db/store/integrity/manifest_history.h"

#include <set>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/placement/links.h"
#include "util/errors.h"

namespace warmstone {
namespace {

enum class Length { kShortest, kSame };

// Of the edits that `manifest` has taken in.
Result<std::string> CopyWithoutHistory(const Directory& directory, const std::string& name,
                                       const Manifest& manifest, Length length) {
  std::string copy;
  std::set<uint64_t> live;
  for (const auto& [file_name, file] : LiveFilesOf(manifest)) live.insert(FileNumberOf(file_name));
  uint64_t edits = 0;
  WARMSTONE_RETURN_IF_ERROR(LogScan(name, SIZE_MAX).Continue(directory, [&](std::string_view edit) {
    if (++edits > manifest.edits) return;
    std::string rest = EditWithOnly(edit, live);
    if (length == Length::kSame) PadEdit(rest, edit.size());
    if (!rest.empty() || length == Length::kSame) AppendLogRecord(copy, rest);
  }));
  if (edits >= manifest.edits) return copy;
  return Status(StatusCode::kCorruption, directory / name + " does not read the same twice");
}

}  // namespace

Result<std::string> ReadManifestWithoutHistory(const Survey& survey) {
  return CopyWithoutHistory(survey.directory(), survey.manifest_scan().name(), survey.manifest(),
                            Length::kShortest);
}

struct ManifestScrubber::OpenManifest {
  OpenManifest(Directory home, std::string leaf, std::unique_ptr<FSWritableFile> opened)
      : directory(std::move(home)), name(std::move(leaf)), file(std::move(opened)) {}

  Status Scrub() {
    const MutexLock lock(mutex);
    if (is_closed) return {StatusCode::kBusy, directory / name + " is being replaced"};
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Flush({}, nullptr)));
    WARMSTONE_ASSIGN_OR_RETURN(const std::string text, ReadScrubbed());
    const std::string draft = NewDraftName();
    FileOptions options;
    options.use_mmap_writes = false;
    std::unique_ptr<FSWritableFile> copy;
    IOStatus written =
        directory.file_system().NewWritableFile(directory / draft, options, &copy, nullptr);
    if (written.ok()) written = copy->Append(text, {}, nullptr);
    if (written.ok()) written = copy->Sync({}, nullptr);
    Status status = written.ok() ? directory.Rename(draft, name) : FromRocksDb(written);
    // A renaming that has failed may have happened all the same.
    if (!written.ok() || (!status.ok() && !directory.Lacks(draft))) {
      static_cast<void>(directory.Delete(draft));
      return status;
    }
    file = std::move(copy);
    name_is_durable = false;
    return SyncName();
  }

  Result<std::string> ReadScrubbed() const {
    ManifestReader reader;
    LogScan scan(name, SIZE_MAX);
    WARMSTONE_RETURN_IF_ERROR(
        scan.Continue(directory, [&](std::string_view edit) { reader.Add(edit); }));
    WARMSTONE_RETURN_IF_ERROR(NamingFile(directory / name, reader.status()));
    WARMSTONE_ASSIGN_OR_RETURN(
        std::string text, CopyWithoutHistory(directory, name, reader.manifest(), Length::kSame));
    WARMSTONE_ASSIGN_OR_RETURN(const std::string original, directory.Read(name));
    if (scan.ending() == LogScan::Ending::kDamaged || text.size() > original.size()) {
      return Status(StatusCode::kCorruption, directory / name + " is damaged");
    }
    text.append(original, text.size());  // An edit that is under way.
    return text;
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
