#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "device/device.h"
#include "device/held_descriptor.h"
#include "device/read_ring.h"
#include "util/clock.h"
#include "util/fork.h"

namespace warmstone {

struct FileDeviceOptions {
  // Makes an empty file, readable by its owner alone, where there is none.
  bool create = false;
  // Takes no lock, so it can look at a device that is in use.
  bool read_only = false;
  // How long a read through io_uring may take.
  Duration io_timeout = std::chrono::seconds(2);
  // Each of these is used only where the system offers it.
  bool direct_io = true;
  bool io_uring = true;
};

// That of the disk which holds a file. RocksDB rounds its direct reads to it.
uint64_t LogicalSectorBytes(dev_t device);

// A regular file or a raw block device. Reads and writes past size_bytes() are errors, and so is
// taking a file past the process's limit on file size.
class FileDevice final : public Device {
 public:
  // Changes neither content nor size, and holds an exclusive lock until the device is destroyed or
  // its process dies. Fails with kNotFound, with kBusy if the path is locked (even by this process)
  // or mounted, and with kInvalidArgument if it is neither a file nor a block device.
  static Result<std::unique_ptr<FileDevice>> Open(const std::string& path,
                                                  const FileDeviceOptions& options = {});
  ~FileDevice() override;

  // Borrowed, for measuring the system calls themselves.
  int descriptor() const { return io_.get(); }
  bool is_block_device() const { return is_block_device_; }
  // A read is widened to multiples of this: the logical sector, or 1 without direct I/O.
  uint64_t sector_bytes() const { return sector_bytes_; }

  // Grows or shrinks a file, and reserves all its space where the file system can. After kNoSpace
  // the size is what it was. kNotSupported for a block device.
  Status Resize(uint64_t size_bytes);
  // Makes whole sectors of a block device read as zeros, by the quickest means that it has.
  Status Zero(uint64_t offset, uint64_t bytes);

  const std::string& name() const override { return path_; }
  uint64_t size_bytes() const override { return size_bytes_; }
  Status Read(uint64_t offset, std::span<char> into) override;
  void ReadBatch(std::span<ReadRequest> requests) override;
  Status Write(uint64_t offset, std::string_view bytes) override;
  Status Sync() override;
  bool reads_time_out() const override { return rings_ != nullptr; }

 private:
  FileDevice(std::string path, Descriptor io, Duration io_timeout)
      : path_(std::move(path)), io_timeout_(io_timeout), io_(std::move(io)) {}
  Status Lock();
  // Before every change: another file may have taken the descriptor's number.
  Status CheckHeld() const;

  const std::string path_;
  const Duration io_timeout_;
  // The lock has a descriptor of its own because io_uring may keep `io_` open for a while after
  // the process has died.
  std::optional<HeldDescriptor> lock_;
  std::optional<KeptFromChildren> lock_is_ours_;
  pid_t locking_process_ = 0;
  const HeldDescriptor io_;
  std::unique_ptr<ReadRingPool> rings_;  // Null without io_uring.
  bool is_block_device_ = false;
  uint64_t sector_bytes_ = 1;
  std::atomic<uint64_t> size_bytes_ = 0;
};

}  // namespace warmstone
