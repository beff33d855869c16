#include "db/store/integrity/surveyed_files.h"

#include <algorithm>
#include <utility>

#include "db/store/placement/links.h"

namespace warmstone {

class SurveyedFiles::File final : public FSSequentialFile {
 public:
  File(std::unique_ptr<FSSequentialFile> file, std::string name, const SurveyedFiles& owner)
      : file_(std::move(file)), name_(std::move(name)), owner_(owner) {}

  IOStatus Read(size_t wanted, const IOOptions& options, rocksdb::Slice* result, char* scratch,
                IODebugContext* debug) override {
    const uint64_t left = std::max(owner_.VisibleBytes(name_), offset_) - offset_;
    *result = {scratch, 0};
    if (left == 0) return IOStatus::OK();
    IOStatus status =
        file_->Read(std::min<uint64_t>(wanted, left), options, result, scratch, debug);
    offset_ += result->size();
    return status;
  }

  IOStatus Skip(uint64_t bytes) override {
    offset_ += bytes;
    return file_->Skip(bytes);
  }

 private:
  const std::unique_ptr<FSSequentialFile> file_;
  const std::string name_;
  const SurveyedFiles& owner_;
  uint64_t offset_ = 0;
};

void SurveyedFiles::Show(const Survey& survey) {
  const MutexLock lock(mutex_);
  visible_bytes_ = {{survey.manifest_scan().name(), survey.manifest_scan().sound_bytes()}};
  for (const auto& [number, log] : survey.logs()) {
    // With one byte of a tear in sight, recovery treats it as wal_recovery_mode says.
    const bool shows_tear =
        reader_ == Reader::kWriter && survey.IsNeededLog(number) && log.scan.has_flaw();
    visible_bytes_[log.scan.name()] = log.scan.sound_bytes() + (shows_tear ? 1 : 0);
  }
}

void SurveyedFiles::ShowToNewReader(const Survey& survey, const std::function<void()>& open) {
  std::map<uint64_t, FileStamp> stamps;
  for (const auto& [name, file] : LiveFilesOf(survey.manifest())) {
    stamps[FileNumberOf(name)] = StampOf(survey.directory() / name);
  }
  Show(survey);
  {
    const MutexLock lock(mutex_);
    stamps_ = std::move(stamps);
  }
  opening_thread_ = std::this_thread::get_id();
  open();
  opening_thread_ = std::thread::id();
}

IOStatus SurveyedFiles::NewRandomAccessFile(const std::string& path, const FileOptions& options,
                                            std::unique_ptr<FSRandomAccessFile>* file,
                                            IODebugContext* debug) {
  IOStatus status = BusyIfGone(path, target()->NewRandomAccessFile(path, options, file, debug));
  if (reader_ == Reader::kWriter || !status.ok() || !IsTableOrBlobFile(path)) return status;
  const FileStamp stamp = StampOf(path);
  const MutexLock lock(mutex_);
  const auto surveyed = stamps_.find(FileNumberOf(LeafOf(path)));
  if (surveyed == stamps_.end() || surveyed->second == stamp || stamp == FileStamp()) return status;
  file->reset();
  return IOStatus::Busy(path, "its writer has replaced or moved it; catch up, or try again");
}

IOStatus SurveyedFiles::NewSequentialFile(const std::string& path, const FileOptions& options,
                                          std::unique_ptr<FSSequentialFile>* file,
                                          IODebugContext* debug) {
  const std::string name = LeafOf(path);
  // CURRENT may name one that is newer than the survey, and RocksDB asserts that none is empty.
  if (name.starts_with("MANIFEST-") && VisibleBytes(name) == 0) {
    return IOStatus::PathNotFound(path, "a writer has begun it just now");
  }
  IOStatus status = target()->NewSequentialFile(path, options, file, debug);
  if (status.ok() && VisibleBytes(name) != UINT64_MAX) {
    *file = std::make_unique<File>(std::move(*file), name, *this);
  }
  return status;
}

IOStatus SurveyedFiles::GetChildren(const std::string& path, const IOOptions& options,
                                    std::vector<std::string>* names, IODebugContext* debug) {
  IOStatus status = target()->GetChildren(path, options, names, debug);
  const MutexLock lock(mutex_);
  std::erase_if(*names, [this](const std::string& name) REQUIRES(mutex_) { return Hides(name); });
  return status;
}

// A follower opens some files only when it first reads them, and a stock writer keeps none for it.
IOStatus SurveyedFiles::BusyIfGone(const std::string& path, IOStatus status) const {
  if (reader_ == Reader::kWriter || !status.IsPathNotFound() || !IsTableOrBlobFile(path))
    return status;
  // A secondary looks for every file in the MANIFEST's history, and expects some to be gone.
  if (opening_thread_ == std::this_thread::get_id()) return status;
  return IOStatus::Busy(path,
                        "it is missing, or its writer has deleted it; catch up, or try again");
}

bool SurveyedFiles::Hides(const std::string& name) const {
  return reader_ == Reader::kFollower && !visible_bytes_.contains(name) &&
         (name.ends_with(".log") || name.starts_with("MANIFEST-"));
}

uint64_t SurveyedFiles::VisibleBytes(const std::string& name) const {
  const MutexLock lock(mutex_);
  const auto found = visible_bytes_.find(name);
  if (found != visible_bytes_.end()) return found->second;
  return Hides(name) ? 0 : UINT64_MAX;
}

}  // namespace warmstone
