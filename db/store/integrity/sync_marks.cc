#include "db/store/integrity/sync_marks.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "db/rocks/appending_file.h"
#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/store/integrity/log_format.h"
#include "db/store/placement/links.h"
#include "util/errors.h"
#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kMarksTitle = "warmstone synced 1";
constexpr size_t kMarkBytes = 64;  // So that no line crosses a sector.
// Made in advance, so that marking needs no space on a full disk.
constexpr size_t kSpareMarks = 32;

bool IsManifestName(std::string_view name) { return name.starts_with("MANIFEST-"); }

std::string Padded(std::string_view text) {
  std::string line(text);
  line.resize(kMarkBytes - 1, ' ');
  return line + '\n';
}

// Fails if the IDENTITY is there, but cannot be read.
Result<std::string> FormatMark(const Directory& directory, std::string_view name, uint64_t bytes) {
  const Result<std::string> identity =
      IsManifestName(name) ? directory.Read("IDENTITY") : std::string();
  if (!identity.not_found()) WARMSTONE_RETURN_IF_ERROR(identity.status());
  const std::string text = std::string(name) + " " + std::to_string(bytes) + " ";
  return Padded(text + std::to_string(Hash64(text + identity.value_or(""))));
}

}  // namespace

SyncedBytes ReadSyncMarks(const Directory& directory) {
  const std::string text = directory.Read(kSyncMarksFile).value_or("");
  SyncedBytes marks;
  if (!text.starts_with(Padded(kMarksTitle))) return marks;
  for (size_t offset = kMarkBytes; offset < text.size(); offset += kMarkBytes) {
    const std::string_view line = std::string_view(text).substr(offset, kMarkBytes);
    const std::vector<std::string_view> words = Split(line, ' ');
    const std::optional<uint64_t> bytes = words.size() > 1 ? ParseUnsigned(words[1]) : std::nullopt;
    if (bytes && line == FormatMark(directory, words[0], *bytes).value_or("")) {
      marks.emplace(words[0], *bytes);
    }
  }
  return marks;
}

SyncedBytes ReadCurrentSyncMarks(const Directory& directory) {
  SyncedBytes marks = ReadSyncMarks(directory);
  if (!marks.contains(std::string(Trim(directory.Read("CURRENT").value_or(""))))) marks.clear();
  return marks;
}

Result<std::string> FormatSyncMarks(const Directory& directory, const SyncedBytes& marks) {
  std::string text = Padded(kMarksTitle);
  for (const auto& [name, bytes] : marks) {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string line, FormatMark(directory, name, bytes));
    text += line;
  }
  for (size_t i = 0; i < kSpareMarks; ++i) text += Padded("");
  return text;
}

Status WriteSyncMarks(const Directory& directory, const SyncedBytes& marks) {
  const Result<std::string> text = FormatSyncMarks(directory, marks);
  return text.ok() ? directory.Replace(kSyncMarksFile, *text) : text.status();
}

class SyncMarks::MarkedFile final : public AppendingFile {
 public:
  MarkedFile(std::unique_ptr<FSWritableFile> file, std::string name, SyncMarks& marks)
      : AppendingFile(std::move(file)), name_(std::move(name)), marks_(marks) {}

  using AppendingFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* dbg) override {
    IOStatus status = Check(target()->Append(data, options, dbg));
    fragments_.Append(data.ToStringView());
    if (!failed_) whole_bytes_.store(fragments_.whole_bytes(), std::memory_order_release);
    return status;
  }
  IOStatus RangeSync(uint64_t offset, uint64_t bytes, const IOOptions& options,
                     IODebugContext* dbg) override {
    return Check(target()->RangeSync(offset, bytes, options, dbg));
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* dbg) override {
    return SyncAndMark([&] { return target()->Sync(options, dbg); });
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* dbg) override {
    return SyncAndMark([&] { return target()->Fsync(options, dbg); });
  }

 private:
  // After a failure nobody knows what the file holds, whatever a later sync says.
  IOStatus Check(IOStatus status) {
    if (!status.ok()) failed_ = true;
    return status;
  }

  // It may run beside an append, and beside another sync.
  template <typename Call>
  IOStatus SyncAndMark(const Call& sync) {
    const uint64_t bytes = whole_bytes_.load(std::memory_order_acquire);
    IOStatus status = Check(sync());
    const MutexLock lock(mutex_);
    if (!failed_ && bytes > marked_bytes_) marks_.Mark(name_, marked_bytes_ = bytes);
    return status;
  }

  const std::string name_;
  SyncMarks& marks_;
  FragmentCounter fragments_;
  std::atomic<uint64_t> whole_bytes_ = 0;
  std::atomic<bool> failed_ = false;
  Mutex mutex_;
  uint64_t marked_bytes_ GUARDED_BY(mutex_) = 0;
};

class SyncMarks::MarkingFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  MarkingFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<SyncMarks> marks)
      : FileSystemWrapper(base), marks_(std::move(marks)) {}

  const char* Name() const override { return "WarmstoneMarkingFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    const IOStatus status = target()->NewWritableFile(path, options, file, dbg);
    return status.ok() ? Watch(path, *file) : status;
  }
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* dbg) override {
    IOStatus status = Forget(old_path);
    if (status.ok()) status = target()->ReuseWritableFile(path, old_path, options, file, dbg);
    return status.ok() ? Watch(path, *file) : status;
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* dbg) override {
    const IOStatus status = Forget(path);
    return status.ok() ? target()->DeleteFile(path, options, dbg) : status;
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* dbg) override {
    const IOStatus status = Forget(from);
    return status.ok() ? target()->RenameFile(from, to, options, dbg) : status;
  }

 private:
  IOStatus Forget(const std::string& path) { return ToRocksDb(marks_->Forget(LeafOf(path))); }

  IOStatus Watch(const std::string& path, std::unique_ptr<FSWritableFile>& file) {
    const std::string name = LeafOf(path);
    if (name.ends_with(".log")) {
      // A mark also says that the file exists, so no power loss may take its name.
      const Status named = Directory(*target(), ParentOf(path)).Sync();
      if (!named.ok()) return ToRocksDb(named);
      marks_->Mark(name, 0);
    } else if (!IsManifestName(name)) {
      return IOStatus::OK();
    }
    file = std::make_unique<MarkedFile>(std::move(file), name, *marks_);
    return IOStatus::OK();
  }

  const std::shared_ptr<SyncMarks> marks_;
};

Result<std::shared_ptr<SyncMarks>> SyncMarks::Open(const Directory& directory,
                                                   const SyncedBytes& marks) {
  WARMSTONE_RETURN_IF_ERROR(WriteSyncMarks(directory, marks));
  std::unique_ptr<rocksdb::FSRandomRWFile> file;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
      directory.file_system().NewRandomRWFile(directory / kSyncMarksFile, {}, &file, nullptr)));
  return std::make_shared<SyncMarks>(directory, std::move(file), marks);
}

SyncMarks::SyncMarks(Directory directory, std::unique_ptr<rocksdb::FSRandomRWFile> file,
                     const SyncedBytes& marks)
    : directory_(std::move(directory)), file_(std::move(file)) {
  for (const auto& [name, bytes] : marks) names_.push_back(name);
}

std::shared_ptr<rocksdb::FileSystem> SyncMarks::Watch(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<MarkingFileSystem>(base, shared_from_this());
}

Status SyncMarks::ForgetLogs() {
  MutexLock lock(mutex_);
  const std::vector<std::string> names = names_;
  lock.unlock();
  for (const std::string& name : names) {
    if (name.ends_with(".log")) WARMSTONE_RETURN_IF_ERROR(Forget(name));
  }
  return {};
}

void SyncMarks::Mark(const std::string& name, uint64_t bytes) {
  const Result<std::string> line = FormatMark(directory_, name, bytes);
  if (!line.ok()) return;
  MutexLock lock(mutex_);
  auto place = std::ranges::find(names_, name);
  if (place == names_.end()) place = std::ranges::find(names_, "");
  if (place == names_.end()) place = names_.emplace(place);
  *place = name;
  const bool written = WriteLine(place - names_.begin(), *line).ok();
  lock.unlock();
  // The MANIFEST is written seldom, and a lost edit would have RocksDB delete table files.
  if (written && IsManifestName(name)) file_->Sync({}, nullptr).PermitUncheckedError();
}

Status SyncMarks::Forget(const std::string& name) {
  MutexLock lock(mutex_);
  const size_t index = std::ranges::find(names_, name) - names_.begin();
  if (index == names_.size()) return {};
  WARMSTONE_RETURN_IF_ERROR(WriteLine(index, Padded("")));
  lock.unlock();
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_->Sync({}, nullptr)));
  lock.lock();
  if (names_[index] == name) names_[index].clear();
  return {};
}

Status SyncMarks::WriteLine(size_t index, std::string_view line) {
  return FromRocksDb(file_->Write((index + 1) * kMarkBytes, ToSlice(line), {}, nullptr));
}

}  // namespace warmstone
