// A RocksDB FileSystem, as the Disk that the block cache reads.
#pragma once

#include <memory>
#include <string>

#include "db/blocks/disk.h"
#include "db/rocks/file_types.h"

namespace warmstone {

// One read that RocksDB has asked for. It takes RocksDB's options down to the file, and brings the
// file's failure back whole, for a Status has no room for such things as whether to retry.
struct HostCall {
  // Points at this object.
  ReadIntent intent();
  // What to tell RocksDB of a call that ended in `status`.
  IOStatus Outcome(const Status& status) const;

  const IOOptions& options;
  IODebugContext* debug = nullptr;
  IOStatus failure{};
};

class RocksDbFile final : public DiskFile {
 public:
  RocksDbFile(Disk& disk, std::string path, std::unique_ptr<FSRandomAccessFile> file);

  FSRandomAccessFile& target() const { return *target_; }
  Status Prefetch(uint64_t offset, size_t size, const ReadIntent& intent) const override;

 private:
  Result<std::string_view> ReadFromHost(const FileRead& read) const override;

  const std::unique_ptr<FSRandomAccessFile> target_;
};

std::shared_ptr<Disk> NewRocksDbDisk(std::shared_ptr<rocksdb::FileSystem> file_system,
                                     std::shared_ptr<Meter> meter = std::make_shared<Meter>(),
                                     bool is_read_only = false);

}  // namespace warmstone
