#include "db/rocks/adapter/rocksdb_disk.h"

#include <fcntl.h>
#include <rocksdb/env_encryption.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "device/file_io.h"

namespace warmstone {
namespace {

// Runs `io` with the options of the call that `intent` came from, if there was one.
template <typename Io>
Status OnBehalfOf(const ReadIntent& intent, const Io& io) {
  if (auto* const call = static_cast<HostCall*>(intent.host_call)) {
    call->failure = io(call->options, call->debug);
    return FromRocksDb(call->failure);
  }
  IOOptions own;
  if (intent.purpose == ReadPurpose::kMaintenance) own.rate_limiter_priority = rocksdb::Env::IO_LOW;
  return FromRocksDb(io(own, nullptr));
}

class RocksDbDisk final : public Disk {
 public:
  RocksDbDisk(std::shared_ptr<rocksdb::FileSystem> files, std::shared_ptr<Meter> meter,
              bool is_read_only)
      : Disk(std::move(meter), {.retries_corrupt_reads = kRetriesCorruptReads<>,
                                .announces_verification = kAnnouncesVerification<>,
                                .is_read_only = is_read_only}),
        files_(std::move(files)) {}

  std::shared_ptr<DiskFile> Open(const std::string& path, bool direct) override {
    FileOptions options;
    options.use_direct_reads = direct;
    std::unique_ptr<FSRandomAccessFile> file;
    if (!files_->NewRandomAccessFile(path, options, &file, nullptr).ok()) return nullptr;
    return std::make_shared<RocksDbFile>(*this, path, std::move(file));
  }

  uint64_t FileBytes(const std::string& path) const override {
    uint64_t bytes = 0;
    return files_->GetFileSize(path, {}, &bytes, nullptr).ok() ? bytes : 0;
  }

  bool IsMissing(const std::string& path) const override {
    return files_->FileExists(path, {}, nullptr).IsNotFound();
  }

  bool HasOtherLinks(const std::string& path) const override {
    uint64_t links = 0;
    return files_->NumFileLinks(path, {}, &links, nullptr).ok() && links > 1;
  }

  // Not every such file system says so, so the stored bytes get a look if they are local.
  bool Transforms(const std::string& path, const FileWindow& tail) const override {
    if (files_ == rocksdb::FileSystem::Default()) return false;
    if (files_->CheckedCast<rocksdb::EncryptedFileSystem>() != nullptr) return true;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file.get() < 0) return false;
    std::array<char, 32> stored{};
    const uint64_t offset = tail.end() - stored.size();
    return ::pread(file.get(), stored.data(), stored.size(), static_cast<off_t>(offset)) <= 0 ||
           tail.View(offset, stored.size()) != std::string_view(stored.data(), stored.size());
  }

 private:
  const std::shared_ptr<rocksdb::FileSystem> files_;
};

}  // namespace

ReadIntent HostCall::intent() {
  ReadPurpose purpose = PurposeOf(options);
  // The row cache knows what older RocksDB does not say.
  if (purpose == ReadPurpose::kUnknown && ThisThreadReads().caller.row_fetch != nullptr) {
    purpose = ReadPurpose::kGet;
  }
  return {.purpose = purpose, .is_retry = IsRetryAfterCorruption(options), .host_call = this};
}

IOStatus HostCall::Outcome(const Status& status) const {
  return status.ok() || failure.ok() ? ToRocksDb(status) : failure;
}

RocksDbFile::RocksDbFile(Disk& disk, std::string path, std::unique_ptr<FSRandomAccessFile> file)
    : DiskFile(disk, std::move(path),
               file->use_direct_io() ? std::max<size_t>(file->GetRequiredBufferAlignment(), 1) : 1),
      target_(std::move(file)) {}

Status RocksDbFile::Prefetch(uint64_t offset, size_t size, const ReadIntent& intent) const {
  return OnBehalfOf(intent, [&](const auto& options, IODebugContext* debug) {
    return target_->Prefetch(offset, size, options, debug);
  });
}

Result<std::string_view> RocksDbFile::ReadFromHost(const FileRead& read) const {
  rocksdb::Slice bytes;
  Status status = OnBehalfOf(read.intent, [&](const auto& options, IODebugContext* debug) {
    return target_->Read(read.offset, read.out.size(), options, &bytes, read.out.data(), debug);
  });
  if (!status.ok()) return status;
  return bytes.ToStringView();
}

std::shared_ptr<Disk> NewRocksDbDisk(std::shared_ptr<rocksdb::FileSystem> file_system,
                                     std::shared_ptr<Meter> meter, bool is_read_only) {
  return std::make_shared<RocksDbDisk>(std::move(file_system), std::move(meter), is_read_only);
}

}  // namespace warmstone
