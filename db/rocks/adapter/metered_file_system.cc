#include "db/rocks/adapter/metered_file_system.h"

#include <rocksdb/file_system.h>

#include <span>
#include <string>
#include <utility>

#include "db/blocks/table_file.h"
#include "db/metrics/meter.h"
#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"

namespace warmstone {
namespace {

using rocksdb::DataVerificationInfo;
using rocksdb::FileOptions;
using rocksdb::FSReadRequest;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

bool IsBackground(const IOOptions& options) {
  const ReadPurpose purpose = PurposeOf(options);
  return purpose == ReadPurpose::kMaintenance || purpose == ReadPurpose::kTableOpen ||
         ThisThreadReads().caller.bypasses_flash;
}

TimePoint NowIfTimed(const Meter& meter) {
  return meter.records_workload() ? SystemClock().Now() : TimePoint();
}

class MeteredReader final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  MeteredReader(std::unique_ptr<FSRandomAccessFile> file, std::shared_ptr<Meter> meter,
                std::shared_ptr<const MeteredFile> identity)
      : FSRandomAccessFileOwnerWrapper(std::move(file)),
        meter_(std::move(meter)),
        identity_(std::move(identity)) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    IOStatus status = Timed(
        options, [&] { return target()->Read(offset, size, options, result, scratch, debug); });
    Count(options, status, result->size());
    return status;
  }

  IOStatus MultiRead(FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    IOStatus status =
        Timed(options, [&] { return target()->MultiRead(requests, count, options, debug); });
    for (const FSReadRequest& request : std::span(requests, count)) {
      Count(options, status.ok() ? request.status : status, request.result.size());
    }
    return status;
  }

  // Nobody waits in an asynchronous read, so it is not timed.
  IOStatus ReadAsync(FSReadRequest& request, const IOOptions& options, ReadAsyncCallback callback,
                     void* argument, void** handle, rocksdb::IOHandleDeleter* deleter,
                     IODebugContext* debug) override {
    const size_t size = request.len;
    IOStatus status = target()->ReadAsync(request, options, std::move(callback), argument, handle,
                                          deleter, debug);
    if (status.ok()) Count(options, status, size);
    return status;
  }

#if WARMSTONE_HAS_SUBMIT_READ_ASYNC
  bool SubmitReadAsync(FSReadRequest& request, const IOOptions& options,
                       std::function<void(FSReadRequest&)> callback,
                       IODebugContext* debug) override {
    Count(options, IOStatus::OK(), request.len);
    return target()->SubmitReadAsync(request, options, std::move(callback), debug);
  }
#endif

 private:
  TableMeter& table() const {
    TableMeter* const known = identity_->table();
    return known != nullptr ? *known : meter_->no_table();
  }

  void Count(const IOOptions& options, const IOStatus& status, size_t bytes) const {
    TableMeter& counts = table();
    const bool background = IsBackground(options);
    TableMeter::Add(background ? counts.background_reads : counts.slot().disk_reads);
    if (status.ok()) {
      TableMeter::Add(background ? counts.background_bytes_read : counts.slot().disk_bytes_read,
                      bytes);
    } else {
      TableMeter::Add(counts.disk_errors);
    }
    ++ThisThreadReads().disk_reads;
  }

  template <typename Call>
  IOStatus Timed(const IOOptions& options, const Call& read) const {
    if (!meter_->records_workload()) return read();
    const bool background = IsBackground(options);
    const uint64_t weight = background ? 1 : meter_->read_timing.NextWeight();
    if (weight == 0) return read();
    const TimePoint start = SystemClock().Now();
    IOStatus status = read();
    const Duration time = SystemClock().Now() - start;
    if (background) {
      TableMeter::Add(table().background_read_nanoseconds, NanosecondsOf(time));
    } else {
      TableMeter::Add(table().slot().disk_read_nanoseconds, NanosecondsOf(time) * weight);
      meter_->disk_read_latencies.Note(time, weight);
      meter_->read_timing.Note(time);
    }
    return status;
  }

  const std::shared_ptr<Meter> meter_;
  const std::shared_ptr<const MeteredFile> identity_;
};

class MeteredWriter final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  MeteredWriter(std::unique_ptr<FSWritableFile> file, std::shared_ptr<Meter> meter, bool is_log)
      : FSWritableFileOwnerWrapper(std::move(file)), meter_(std::move(meter)), is_log_(is_log) {}

  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    return Count(data, target()->Append(data, options, debug));
  }

  IOStatus Append(const Slice& data, const IOOptions& options, const DataVerificationInfo& check,
                  IODebugContext* debug) override {
    return Count(data, target()->Append(data, options, check, debug));
  }

  IOStatus PositionedAppend(const Slice& data, uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    return Count(data, target()->PositionedAppend(data, offset, options, debug));
  }

  IOStatus PositionedAppend(const Slice& data, uint64_t offset, const IOOptions& options,
                            const DataVerificationInfo& check, IODebugContext* debug) override {
    return Count(data, target()->PositionedAppend(data, offset, options, check, debug));
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const TimePoint start = NowIfTimed(*meter_);
    return CountSync(start, target()->Sync(options, debug));
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    const TimePoint start = NowIfTimed(*meter_);
    return CountSync(start, target()->Fsync(options, debug));
  }

 private:
  IOStatus Count(const Slice& data, IOStatus status) const {
    meter_->disk_writes.Add();
    if (status.ok()) {
      meter_->disk_bytes_written.Add(data.size());
    } else {
      meter_->disk_write_errors.Add();
    }
    return status;
  }

  IOStatus CountSync(TimePoint start, IOStatus status) const {
    if (is_log_ && meter_->records_workload()) {
      meter_->log_sync_latencies.Note(SystemClock().Now() - start);
    }
    if (!status.ok()) meter_->disk_write_errors.Add();
    return status;
  }

  const std::shared_ptr<Meter> meter_;
  const bool is_log_;
};

class MeteredFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  MeteredFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<Meter> meter,
                    TableFiles table_files)
      : FileSystemWrapper(base), meter_(std::move(meter)), table_files_(table_files) {}

  const char* Name() const override { return "WarmstoneMeteredFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (!status.ok()) return status;
    const std::shared_ptr<const MeteredFile> identity = meter_->File(path);
    *file = std::make_unique<MeteredReader>(std::move(*file), meter_, identity);
    if (table_files_ == TableFiles::kIdentifiedHere && identity->table() == nullptr &&
        path.ends_with(".sst") && !options.use_mmap_reads) {
      FileWindow tail;
      const std::optional<TableLayout> layout = ReadTableLayout(*target(), path, **file, tail);
      if (layout) meter_->Identify(path, *layout);
    }
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override {
    return Wrap(path, target()->NewWritableFile(path, options, file, debug), *file);
  }

  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file,
                              IODebugContext* debug) override {
    return Wrap(path, target()->ReopenWritableFile(path, options, file, debug), *file);
  }

  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* debug) override {
    return Wrap(path, target()->ReuseWritableFile(path, old_path, options, file, debug), *file);
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    meter_->ForgetFile(path);
    return target()->DeleteFile(path, options, debug);
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    meter_->ForgetFile(from);
    meter_->ForgetFile(to);
    return target()->RenameFile(from, to, options, debug);
  }

 private:
  IOStatus Wrap(const std::string& path, IOStatus opened,
                std::unique_ptr<FSWritableFile>& file) const {
    if (!opened.ok()) return opened;
    meter_->ForgetFile(path);
    file = std::make_unique<MeteredWriter>(std::move(file), meter_, path.ends_with(".log"));
    return opened;
  }

  const std::shared_ptr<Meter> meter_;
  const TableFiles table_files_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewMeteredFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter,
    TableFiles table_files) {
  return std::make_shared<MeteredFileSystem>(base, std::move(meter), table_files);
}

IOOptions BackgroundRead() {
  IOOptions options;
  options.rate_limiter_priority = rocksdb::Env::IO_LOW;
  return options;
}

}  // namespace warmstone
