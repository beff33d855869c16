// The block cache's disk, through the C library alone.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "db/blocks/disk.h"
#include "util/file_id.h"

namespace warmstone {

// A regular file, as long as it is unchanged.
struct FileStamp {
  // None for anything else.
  static std::optional<FileStamp> Of(int descriptor);
  static std::optional<FileStamp> Of(const std::string& path);
  bool operator==(const FileStamp&) const = default;

  FileId id;
  uint64_t bytes = 0;
  int64_t modified_seconds = 0;
  int64_t modified_nanoseconds = 0;
};

// It keeps no descriptor, for the program may close any at any time. It reads through one that the
// calling thread has lent, or else opens the file for that one read.
class LocalFile final : public DiskFile {
 public:
  // For the time of one of the program's calls, on its thread.
  class Loan {
   public:
    Loan(const LocalFile& file, int descriptor);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();
  };

  LocalFile(Disk& disk, std::string path, const FileStamp& stamp, bool direct);

  const FileStamp& stamp() const { return stamp_; }
  Status Prefetch(uint64_t offset, size_t size, const ReadIntent& intent) const override;

 private:
  Result<std::string_view> ReadFromHost(const FileRead& read) const override;

  const FileStamp stamp_;
  const bool direct_;
};

std::shared_ptr<Disk> NewLocalDisk(std::shared_ptr<Meter> meter);

}  // namespace warmstone
