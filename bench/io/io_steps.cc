#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "bench/families.h"
#include "bench/report/results.h"
#include "bench/run/scratch_space.h"
#include "cli/flags.h"
#include "device/device.h"
#include "device/file_device.h"
#include "device/watchdog_device.h"
#include "util/errors.h"

namespace warmstone {
namespace {

struct IoFlags {
  uint64_t size = 8 * kKiB;
  uint64_t alignment = 0;
  int64_t write_percent = 0;
  bool sequential = false;
  uint64_t file_size = 256 * kMiB;
  std::string reader = "pread";
};

// Random, so that no device can compress it.
void FillWithNoise(std::span<char> bytes, Dice& dice) {
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    const uint64_t word = dice.Next();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

uint64_t RoundUpTo(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

struct NamelessFile {
  std::string directory;
  Descriptor holder;
  std::string path;
  std::unique_ptr<FileDevice> file;

  // Widens the request to whole sectors, for which `buffer` has room.
  Status Transfer(IoKind kind, uint64_t offset, uint64_t bytes, char* buffer) const {
    const uint64_t start = offset - offset % file->sector_bytes();
    const uint64_t length = RoundUpTo(offset + bytes, file->sector_bytes()) - start;
    const int error = TransferAll(file->descriptor(), kind, start, {buffer, length});
    return error == 0 ? Status() : ErrnoStatus(directory, error);
  }
};

// Written all over, because reading a hole never reaches the device.
Result<std::shared_ptr<NamelessFile>> NewNamelessFile(const std::string& directory,
                                                      uint64_t bytes) {
  Descriptor holder = OpenNamelessFile(directory);
  if (holder.get() < 0) return ErrnoStatus(directory, errno);
  std::string path = "/proc/self/fd/" + std::to_string(holder.get());
  Result<std::unique_ptr<FileDevice>> opened = FileDevice::Open(path, {.io_uring = false});
  if (!opened.ok()) return opened.status();
  auto file = std::make_shared<NamelessFile>(
      NamelessFile{directory, std::move(holder), std::move(path), *std::move(opened)});

  const AlignedBuffer chunk(kMiB);
  Dice dice(0);
  for (uint64_t offset = 0; offset < bytes; offset += kMiB) {
    const double done = static_cast<double>(offset) / static_cast<double>(bytes);
    WARMSTONE_RETURN_IF_ERROR(ContinueLoading("a scratch file", done));
    FillWithNoise(chunk.span(), dice);
    WARMSTONE_RETURN_IF_ERROR(file->Transfer(IoKind::kWrite, offset, kMiB, chunk.data()));
  }
  if (fdatasync(file->file->descriptor()) != 0) return ErrnoStatus(directory, errno);
  return file;
}

// What the clients of one run have in common.
struct IoShared {
  const IoFlags& flags;
  std::shared_ptr<NamelessFile> file;
  TimingModel* model = nullptr;    // Null for a real device.
  std::unique_ptr<Device> reader;  // Null for pread.
  std::string reader_name = "pread";
  std::atomic<uint64_t> next_in_sequence = 0;
};

class IoClient final : public Client {
 public:
  IoClient(std::shared_ptr<IoShared> shared, uint64_t seed)
      : shared_(std::move(shared)),
        dice_(seed),
        buffer_(RoundUpTo(shared_->flags.size, kPageBytes) + 2 * kPageBytes) {
    FillWithNoise(buffer_.span(), dice_);
  }

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const IoFlags& flags = shared_->flags;
    const bool writes = std::cmp_less(dice_.Below(100), flags.write_percent);
    const IoRequest request = {writes ? IoKind::kWrite : IoKind::kRead, 0, NextOffset(),
                               flags.size};
    outcome.kind = writes ? 1 : 0;
    outcome.tally.bytes = flags.size;
    outcome.tally.lookups = outcome.tally.found = writes ? 0 : 1;
    const auto transfer = [&] {
      if (writes || !shared_->reader) {
        return shared_->file->Transfer(request.kind, request.offset, flags.size, buffer_.data());
      }
      return shared_->reader->Read(request.offset, buffer_.span().first(flags.size));
    };
    return shared_->model == nullptr ? transfer() : shared_->model->Run(request, transfer);
  }

 private:
  uint64_t NextOffset() {
    const IoFlags& flags = shared_->flags;
    const uint64_t alignment = flags.alignment == 0 ? flags.size : flags.alignment;
    const uint64_t stride = flags.sequential ? RoundUpTo(flags.size, alignment) : alignment;
    const uint64_t places = (flags.file_size - flags.size) / stride + 1;
    return stride * (flags.sequential ? shared_->next_in_sequence++ % places : dice_.Below(places));
  }

  std::shared_ptr<IoShared> shared_;
  Dice dice_;
  AlignedBuffer buffer_;
};

Status OpenReader(IoShared& shared) {
  if (shared.flags.reader == "pread") return {};
  Result<std::unique_ptr<FileDevice>> device = FileDevice::Open(
      shared.file->path, {.read_only = true, .io_uring = shared.flags.reader == "cache"});
  if (!device.ok()) return device.status();
  shared.reader_name = (*device)->reads_time_out() ? "io_uring" : "a watchdog thread";
  shared.reader = WithWatchdog(*std::move(device), std::chrono::seconds(10));
  return {};
}

void CountIo(const IoShared& shared, StepResult& result) {
  const Tally& tally = result.measurement.total;
  DiskStatistics& disk = result.usage.disk;
  disk.reads = tally.lookups;
  disk.writes = tally.ops - tally.lookups;
  disk.bytes_read = disk.reads * shared.flags.size;
  disk.bytes_written = disk.writes * shared.flags.size;
  result.summary =
      fmt::format("({} reads through {}, {} writes)", disk.reads, shared.reader_name, disk.writes);
}

Result<Workload> IoWorkload(const IoFlags& flags, const StepContext& context) {
  if (!context.kept.has_value()) {
    auto file = NewNamelessFile(context.testbed.flags().db, flags.file_size);
    if (!file.ok()) return file.status();
    context.kept = *std::move(file);
  }
  const std::shared_ptr<IoShared> shared(
      new IoShared{flags, std::any_cast<std::shared_ptr<NamelessFile>>(context.kept),
                   context.testbed.data_model()});
  if (shared->file->file->sector_bytes() == 1 && context.testbed.flags().use_direct_reads) {
    return Status(StatusCode::kNotSupported, shared->file->directory + " has no direct I/O");
  }
  WARMSTONE_RETURN_IF_ERROR(OpenReader(*shared));

  Workload workload = context.clients().Make(
      {"read", "write"}, [&](uint64_t seed) { return std::make_unique<IoClient>(shared, seed); });
  workload.annotate = [shared](StepResult& result) { CountIo(*shared, result); };
  return workload;
}

class IoFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override {
    flags.Group("Bare I/O");
    flags.Size("io_size", flags_.size, {1, 16 * kMiB}, "Bytes in a request");
    flags.Size("io_alignment", flags_.alignment, {0, kGiB},
               "Requests start on multiples of this; 0 means --io_size");
    flags.Integer("io_write_percent", flags_.write_percent, {0, 100}, "Writes among the requests");
    flags.Bool("io_sequential", flags_.sequential, "Each request follows the last");
    flags.Size("io_file_size", flags_.file_size, {1, 16 * kTiB}, "Of the scratch file");
    flags.Choice("io_reader", flags_.reader, {"pread", "cache", "thread"},
                 "Read plainly, as the flash cache does, or as it does without io_uring "
                 "(unstable: it may change or go)");
  }

  std::vector<Step> Steps() const override {
    return {{"io", StepRole::kDevice, "Read and write a scratch file in --db, with direct I/O",
             [this](const StepContext& context) { return IoWorkload(flags_, context); }}};
  }

  FlagReach ReachOf(std::string_view flag) const override {
    return flag == "io_file_size" ? FlagReach::kCaches : FlagReach::kRequests;
  }

  Status Resolve(const StepUse& /*use*/) override {
    return flags_.size <= flags_.file_size ? Status()
                                           : InvalidArgument("--io_size is above --io_file_size");
  }

 private:
  IoFlags flags_;
};

}  // namespace

std::unique_ptr<Family> NewIoFamily() { return std::make_unique<IoFamily>(); }

}  // namespace warmstone
