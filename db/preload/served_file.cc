#include "db/preload/served_file.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "util/per_thread.h"

namespace warmstone {
namespace {

// A system call does not say what it is for, but its thread does.
struct ThreadRole {
  // RocksDB gives this name to the threads that flush and compact, and theirs inherit it.
  static bool IsNamedByRocksDb() {
    std::array<char, 16> name{};
    ::prctl(PR_GET_NAME, name.data());
    const std::string_view text = name.data();
    return text.starts_with("rocksdb:") && !text.starts_with("rocksdb:user");
  }

  const bool is_in_pool = IsNamedByRocksDb();
  std::weak_ptr<const void> output;  // CompactFiles() runs on its caller's thread.
};

ReadIntent IntentOfThisThread() {
  const ThreadRole& role = OfThisThread<ThreadRole>();
  return role.is_in_pool || !role.output.expired() ? kBackgroundRead : ReadIntent();
}

}  // namespace

FileServices::FileServices(CacheStack stack) : caches(std::move(stack)) {
  if (const auto layer = blocks()) compactions = std::make_shared<CompactionWatcher>(*layer);
}

std::optional<BlockLayer> FileServices::blocks() const {
  if (caches.blocks() == nullptr) return std::nullopt;
  return BlockLayer{caches.blocks(), disk};
}

void NoteThreadWrites(std::weak_ptr<const void> output) {
  OfThisThread<ThreadRole>().output = std::move(output);
}

ServedFile::ServedFile(const FileServices& services, int descriptor, const std::string& path,
                       const FileStamp& stamp)
    : services_(services),
      file_(std::make_shared<LocalFile>(*services.disk, path, stamp,
                                        (::fcntl(descriptor, F_GETFL) & O_DIRECT) != 0)),
      uncached_sampler_(services.caches.sampler(), *file_) {
  const LocalFile::Loan loan(*file_, descriptor);
  const std::shared_ptr<BlockCache>& cache = services.caches.blocks();
  FileWindow tail;
  if (cache == nullptr) {
    is_understood_ = file_->Identify(tail, TableSecret::kOmit).has_value();
    return;
  }
  table_ = cache->Identify(file_, tail);
  is_understood_ = table_ != nullptr;
  // A file's size and a blob file's name were looked up by the path.
  if (is_understood_ && FileStamp::Of(path) == stamp) {
    reader_.emplace(cache, table_, std::move(tail), services.caches.sampler());
  }
}

std::optional<ssize_t> ServedFile::Read(int descriptor, uint64_t offset, std::span<char> out) {
  const uint64_t unaligned = offset | out.size() | reinterpret_cast<uintptr_t>(out.data());
  if (unaligned % file_->alignment() != 0 || offset >= stamp().bytes) return std::nullopt;
  const LocalFile::Loan loan(*file_, descriptor);
  FileRead read{offset, out, IntentOfThisThread()};
  if (!reader_) {
    uncached_sampler_.NoteUncached(offset, out.size(), read.intent.purpose);
    const Result<std::string_view> bytes = file_->Read(read);
    return bytes.ok() ? std::optional<ssize_t>(bytes->size()) : std::nullopt;
  }
  read.out = out.first(std::min(out.size(), stamp().bytes - offset));
  if (read.intent.purpose == ReadPurpose::kMaintenance && offset < table_->layout().data_bytes &&
      !reader_->IsTailAtOpen(read.end())) {
    services_.compactions->NoteInput(*table_);
  }
  return reader_->Read(read).ok() ? std::optional<ssize_t>(read.out.size()) : std::nullopt;
}

bool ServedFile::TakeHint(int descriptor, uint64_t offset, size_t bytes) {
  if (offset >= stamp().bytes) return false;
  bytes = std::min(bytes, stamp().bytes - offset);
  const ReadIntent intent = IntentOfThisThread();
  if (!reader_) {
    if (intent.purpose != ReadPurpose::kMaintenance)
      uncached_sampler_.NoteUncachedHint(offset, bytes);
    return false;
  }
  const LocalFile::Loan loan(*file_, descriptor);
  return reader_->Prefetch(offset, bytes, intent).ok();
}

}  // namespace warmstone
