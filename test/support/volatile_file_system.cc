#include "test/support/volatile_file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <random>
#include <system_error>
#include <utility>

namespace warmstone {
namespace {

namespace fs = std::filesystem;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

int OrThrow(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "VolatileFileSystem");
  return result;
}

}  // namespace

// One written file, under whatever name it has by now.
class VolatileFileSystem::Contents {
 public:
  explicit Contents(const std::string& path)
      : descriptor_(OrThrow(::open(path.c_str(), O_WRONLY | O_CLOEXEC))) {}
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents() { ::close(descriptor_); }

  void Sync() { synced_bytes_ = Stat().st_size; }
  bool at_risk() const { return Stat().st_nlink > 0 && Stat().st_size > synced_bytes_; }

  void LosePower(std::mt19937_64& random) {
    enum { kKept, kLost, kCut, kZeroed, kFates };
    const uint64_t fate = random() % kFates;
    if (fate == kKept || !at_risk()) return;
    const off_t bytes = Stat().st_size;
    const off_t cut = std::uniform_int_distribution<off_t>(synced_bytes_, bytes)(random);
    OrThrow(::ftruncate(descriptor_, fate == kLost ? synced_bytes_ : cut));
    if (fate == kZeroed) OrThrow(::ftruncate(descriptor_, bytes));
  }

 private:
  struct stat Stat() const {
    struct stat status {};
    OrThrow(::fstat(descriptor_, &status));
    return status;
  }

  const int descriptor_;
  off_t synced_bytes_ = 0;
};

class VolatileFileSystem::File final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<FSWritableFile> file, std::shared_ptr<Contents> contents,
       VolatileFileSystem& owner)
      : FSWritableFileOwnerWrapper(std::move(file)),
        contents_(std::move(contents)),
        owner_(owner) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const std::lock_guard lock(owner_.mutex_);
    return target()->Append(data, options, debug);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*check*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    const auto lock = owner_.BeginStep();
    contents_->Sync();
    return IOStatus::OK();
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }
  // It promises nothing.
  IOStatus RangeSync(uint64_t /*offset*/, uint64_t /*bytes*/, const IOOptions& /*options*/,
                     IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }
  // After reserving space, Close() would set the file's size again.
  void PrepareWrite(size_t /*offset*/, size_t /*bytes*/, const IOOptions& /*options*/,
                    IODebugContext* /*debug*/) override {}

 private:
  const std::shared_ptr<Contents> contents_;
  VolatileFileSystem& owner_;
};

class VolatileFileSystem::OverwrittenFile final : public rocksdb::FSRandomRWFileWrapper {
 public:
  OverwrittenFile(std::shared_ptr<FSRandomRWFile> file, VolatileFileSystem& owner)
      : FSRandomRWFileWrapper(file.get()), file_(std::move(file)), owner_(owner) {}

  IOStatus Write(uint64_t offset, const rocksdb::Slice& data, const IOOptions& options,
                 IODebugContext* debug) override {
    const std::lock_guard lock(owner_.mutex_);
    std::string former(data.size(), '\0');
    rocksdb::Slice read;
    IOStatus status = file_->Read(offset, former.size(), options, &read, former.data(), debug);
    owner_.unsynced_overwrites_.push_back({file_, offset, std::move(former)});
    return status.ok() ? file_->Write(offset, data, options, debug) : status;
  }
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    const auto lock = owner_.BeginStep();
    std::erase_if(owner_.unsynced_overwrites_,
                  [this](const Overwrite& overwrite) { return overwrite.file == file_; });
    return IOStatus::OK();
  }

 private:
  const std::shared_ptr<FSRandomRWFile> file_;
  VolatileFileSystem& owner_;
};

class VolatileFileSystem::Directory final : public rocksdb::FSDirectory {
 public:
  Directory(std::string path, VolatileFileSystem& owner) : path_(std::move(path)), owner_(owner) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    owner_.SyncDirectory(path_);
    return IOStatus::OK();
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  const std::string path_;
  VolatileFileSystem& owner_;
};

VolatileFileSystem::VolatileFileSystem(std::string limbo)
    : FileSystemWrapper(Default()), limbo_(std::move(limbo)) {
  fs::remove_all(limbo_);
  fs::create_directory(limbo_);
}

void VolatileFileSystem::LosePower(uint64_t seed, const std::function<void()>& while_dark) {
  const std::lock_guard lock(mutex_);
  std::mt19937_64 random(seed);
  for (const auto& contents : written_) contents->LosePower(random);
  written_.clear();
  for (; !unsynced_overwrites_.empty(); unsynced_overwrites_.pop_back()) {
    const Overwrite& last = unsynced_overwrites_.back();
    if (random() % 2 == 0) continue;
    last.file->Write(last.offset, last.former_bytes, {}, nullptr).PermitUncheckedError();
  }
  std::map<fs::path, std::vector<NameChange>> by_directory;
  for (const NameChange& change : unsynced_names_) {
    by_directory[fs::path(change.path).parent_path()].push_back(change);
  }
  for (auto& [directory, changes] : by_directory) {
    for (uint64_t lost = random() % (changes.size() + 1); lost > 0; --lost) {
      const NameChange& change = changes.back();
      // RocksDB makes its LOG past the file system, and a directory's removal is never undone.
      std::error_code absent;
      if (change.renamed_from.empty()) {
        fs::remove(change.path);
      } else {
        fs::rename(change.path, change.renamed_from, absent);
      }
      if (!change.former_file.empty()) fs::rename(change.former_file, change.path, absent);
      changes.pop_back();
    }
  }
  unsynced_names_.clear();
  if (while_dark) while_dark();
}

IOStatus VolatileFileSystem::NewWritableFile(const std::string& path,
                                             const rocksdb::FileOptions& options,
                                             std::unique_ptr<rocksdb::FSWritableFile>* file,
                                             IODebugContext* debug) {
  const auto lock = BeginStep();
  // A store creates a file just ahead of this call, to give it its permissions.
  std::error_code absent;
  unsynced_names_.push_back({path, "", fs::is_empty(path, absent) ? "" : KeepInLimbo(path)});
  ::unlink(path.c_str());
  IOStatus status = target()->NewWritableFile(path, options, file, debug);
  if (!status.ok()) return status;
  written_.push_back(std::make_shared<Contents>(path));
  *file = std::make_unique<File>(std::move(*file), written_.back(), *this);
  return status;
}

IOStatus VolatileFileSystem::NewRandomRWFile(const std::string& path,
                                             const rocksdb::FileOptions& options,
                                             std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                                             IODebugContext* debug) {
  IOStatus status = target()->NewRandomRWFile(path, options, file, debug);
  if (status.ok()) *file = std::make_unique<OverwrittenFile>(std::move(*file), *this);
  return status;
}

IOStatus VolatileFileSystem::NewDirectory(const std::string& path, const IOOptions& /*options*/,
                                          std::unique_ptr<rocksdb::FSDirectory>* directory,
                                          IODebugContext* /*debug*/) {
  *directory = std::make_unique<Directory>(path, *this);
  return IOStatus::OK();
}

IOStatus VolatileFileSystem::RenameFile(const std::string& from, const std::string& to,
                                        const IOOptions& options, IODebugContext* debug) {
  const auto lock = BeginStep();
  NameChange change{to, from, KeepInLimbo(to)};
  IOStatus status = target()->RenameFile(from, to, options, debug);
  if (status.ok()) unsynced_names_.push_back(std::move(change));
  return status;
}

IOStatus VolatileFileSystem::DeleteFile(const std::string& path, const IOOptions& options,
                                        IODebugContext* debug) {
  const auto lock = BeginStep();
  NameChange change{path, "", KeepInLimbo(path)};
  IOStatus status = target()->DeleteFile(path, options, debug);
  if (status.ok()) unsynced_names_.push_back(std::move(change));
  return status;
}

std::unique_lock<std::mutex> VolatileFileSystem::BeginStep() {
  if (before_step) before_step();
  return std::unique_lock(mutex_);
}

std::string VolatileFileSystem::KeepInLimbo(const std::string& path) {
  const std::string kept = limbo_ + "/" + std::to_string(files_in_limbo_++);
  return ::link(path.c_str(), kept.c_str()) == 0 ? kept : "";
}

void VolatileFileSystem::SyncDirectory(const std::string& path) {
  const auto lock = BeginStep();
  std::erase_if(unsynced_names_, [&](const NameChange& change) {
    if (fs::path(change.path).parent_path() / "" != fs::path(path) / "") return false;
    if (!change.former_file.empty()) fs::remove(change.former_file);
    return true;
  });
  std::erase_if(written_, [](const std::shared_ptr<Contents>& contents) {
    return contents.use_count() == 1 && !contents->at_risk();
  });
}

}  // namespace warmstone
