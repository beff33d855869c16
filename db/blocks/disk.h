// All that the block cache needs of the place where table files live. Its host implements the
// virtual functions; the others add the counting, the timing and a cursor's readahead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "db/blocks/compressibility.h"
#include "db/blocks/read_pool.h"
#include "db/metrics/meter.h"
#include "db/metrics/read_context.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

constexpr uint64_t AlignDown(uint64_t value, uint64_t unit) { return value - value % unit; }
constexpr uint64_t AlignUp(uint64_t value, uint64_t unit) {
  return AlignDown(value + unit - 1, unit);
}

// Why the host asks for a read.
struct ReadIntent {
  ReadPurpose purpose = ReadPurpose::kUnknown;
  bool is_retry = false;  // The same bytes have just failed their checksum.
  // The host's own, which its DiskFile gets back during that call. Null in our own reads.
  void* host_call = nullptr;
};

// For a read that no Get or cursor waits for.
inline constexpr ReadIntent kBackgroundRead{.purpose = ReadPurpose::kMaintenance};

// A read, or what is left of one.
struct FileRead {
  uint64_t end() const { return offset + out.size(); }
  std::string_view bytes() const { return {out.data(), out.size()}; }
  // Fills as much of the front as `next` covers, and leaves the rest.
  void Take(std::string_view next) {
    const size_t taken = next.copy(out.data(), out.size());
    offset += taken;
    out = out.subspan(taken);
  }

  uint64_t offset = 0;
  std::span<char> out;
  ReadIntent intent;
};

// Some of a file's bytes, in memory.
struct FileWindow {
  uint64_t end() const { return offset + bytes.size(); }
  bool Contains(uint64_t position) const { return position >= offset && position < end(); }
  // As much of that range as there is. `from` must not lie outside [offset, end()].
  std::string_view View(uint64_t from, size_t size) const {
    return std::string_view(bytes).substr(from - offset, size);
  }
  void CopyTo(const FileRead& read) const {
    View(read.offset, read.out.size()).copy(read.out.data(), read.out.size());
  }

  uint64_t offset = 0;
  std::string bytes;
};

// It is no AlignedBuffer, because glibc before 2.38 often cannot reuse a large aligned block for
// the next of its size, and the heap would grow with every scan.
class ReadBuffer {
 public:
  ReadBuffer(size_t size, size_t alignment)
      : block_(std::make_unique_for_overwrite<char[]>(size + alignment)) {
    const auto address = reinterpret_cast<uintptr_t>(block_.get());
    span_ = {&block_[AlignUp(address, alignment) - address], size};
  }
  std::span<char> span() const { return span_; }

 private:
  std::unique_ptr<char[]> block_;
  std::span<char> span_;
};

class DiskFile;

// Owned by a shared_ptr. Safe from many threads.
class Disk : public std::enable_shared_from_this<Disk> {
 public:
  // What the RocksDB that reads this disk does.
  struct HostTraits {
    bool retries_corrupt_reads = false;
    bool announces_verification = false;
    bool is_read_only = false;
    // Only its system calls are seen. So its direct reads come rounded out to the file's alignment,
    // and refusing a hint does not make it read more at once.
    bool is_interposed = false;
  };

  Disk(std::shared_ptr<Meter> meter, HostTraits host) : meter_(std::move(meter)), host_(host) {}
  virtual ~Disk() = default;

  // Null if the file cannot be opened.
  virtual std::shared_ptr<DiskFile> Open(const std::string& path, bool direct) = 0;
  virtual uint64_t FileBytes(const std::string& path) const = 0;  // 0 if it cannot be told.
  virtual bool IsMissing(const std::string& path) const = 0;
  virtual bool HasOtherLinks(const std::string& path) const = 0;
  // Whether the file, which ends in `tail`, shows other bytes than it stores, as with encryption.
  virtual bool Transforms(const std::string& path, const FileWindow& tail) const = 0;

  Meter& meter() const { return *meter_; }
  const HostTraits& host() const { return host_; }
  ReadPool& readahead_pool() { return readahead_pool_; }

 private:
  const std::shared_ptr<Meter> meter_;
  const HostTraits host_;
  ReadPool readahead_pool_;
};

// Where a cursor can read a file ahead: on the disk, or on flash. One that cursors read is owned by
// a shared_ptr. Safe from many threads.
class FileSource : public std::enable_shared_from_this<FileSource> {
 public:
  virtual ~FileSource() = default;

  virtual const DiskFile& disk_file() const = 0;
  // Past any cursor's readahead. The bytes need not lie in `read.out`.
  virtual Result<std::string_view> ReadNow(const FileRead& read) const = 0;
};

// A file that is open for reading.
class DiskFile : public FileSource {
 public:
  DiskFile(Disk& disk, std::string path, size_t alignment);

  const DiskFile& disk_file() const final { return *this; }
  Disk& disk() const { return *disk_; }
  const std::string& path() const { return path_; }
  // What reads and their buffers are rounded to: 1 unless they are direct.
  size_t alignment() const { return alignment_; }
  // Unique among all handles, and never 0.
  uint64_t serial() const { return serial_; }
  // Null until the meter has been told which table file this is.
  const TableLayout* layout() const {
    return metered_->table() != nullptr ? &metered_->layout() : nullptr;
  }

  // It learns from every read of data.
  Compressibility& compressibility() const { return compressibility_; }

  // One aligned read. The bytes are fewer at the file's end, and need not lie in `read.out`.
  Result<std::string_view> Read(const FileRead& read) const;
  Result<std::string_view> ReadNow(const FileRead& read) const final;
  // One read, at any alignment. A file that has become shorter is an error.
  Status ReadExactly(const FileRead& read) const;
  // Reads the end into `tail`, or a blob file's beginning. If that identifies it, the meter is
  // told.
  std::optional<TableLayout> Identify(FileWindow& tail, TableSecret secret) const;
  virtual Status Prefetch(uint64_t offset, size_t size, const ReadIntent& intent) const = 0;

  // These two are also for the reads that the host makes by itself.
  void CountRead(ReadPurpose purpose, bool ok, size_t bytes) const;
  class ReadTimer {
   public:
    ReadTimer(const DiskFile& file, ReadPurpose purpose);
    ~ReadTimer();

   private:
    const DiskFile& file_;
    const bool background_;
    uint64_t weight_ = 0;  // How many reads this one stands for.
    TimePoint start_;
  };

 private:
  // As Read().
  virtual Result<std::string_view> ReadFromHost(const FileRead& read) const = 0;
  std::optional<TableLayout> IdentifyBlobFile(uint64_t file_bytes, FileWindow& head,
                                              TableSecret secret) const;
  TableMeter& counts() const;

  const std::shared_ptr<Disk> disk_;
  const std::string path_;
  const size_t alignment_;
  const uint64_t serial_;
  const uint64_t blob_file_number_;  // 0 for another kind.
  const std::shared_ptr<const MeteredFile> metered_;
  mutable Compressibility compressibility_;
};

}  // namespace warmstone
