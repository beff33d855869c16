#include "db/rocks/status.h"

#include <algorithm>
#include <string>
#include <utility>

#include "db/metrics/read_context.h"
#include "db/rocks/file_types.h"

namespace warmstone {
namespace {

bool IsFullDisk(const rocksdb::Status& status) {
  if (status.IsNoSpace() || status.subcode() == rocksdb::Status::kSpaceLimit) return true;
  // A failure to write the OPTIONS file keeps only the text of its cause.
  return status.IsIOError() &&
         status.ToString().find("IO error: No space left on device") != std::string::npos;
}

StatusCode CodeOf(const rocksdb::Status& status) {
  if (IsFullDisk(status)) return StatusCode::kNoSpace;
  if (status.IsPathNotFound()) return StatusCode::kIoError;
  if (status.IsManualCompactionPaused()) return StatusCode::kClosed;
  switch (status.code()) {
    case rocksdb::Status::kNotFound: return StatusCode::kNotFound;
    case rocksdb::Status::kCorruption: return StatusCode::kCorruption;
    case rocksdb::Status::kNotSupported: return StatusCode::kNotSupported;
    case rocksdb::Status::kInvalidArgument:
    case rocksdb::Status::kColumnFamilyDropped: return StatusCode::kInvalidArgument;
    case rocksdb::Status::kShutdownInProgress: return StatusCode::kClosed;
    case rocksdb::Status::kTimedOut: return StatusCode::kTimedOut;
    case rocksdb::Status::kBusy:
    case rocksdb::Status::kTryAgain: return StatusCode::kBusy;
    default: return StatusCode::kIoError;
  }
}

// RocksDB does not say which blob file is damaged.
std::string WithBlobFile(const rocksdb::Status& status, std::string message) {
  const auto mentions = [&](const char* words) { return message.find(words) != std::string::npos; };
  if (!status.IsCorruption() || mentions(".blob") ||
      !(mentions("lob ") || mentions(" blob") || mentions("family ID mismatch")))
    return message;
  const uint64_t number = std::exchange(ThisThreadReads().last_blob_file, 0);
  if (number == 0) return message;
  std::string name = std::to_string(number);
  name.insert(0, 6 - std::min<size_t>(name.size(), 6), '0');
  return message + ", after reading " + name + ".blob";
}

}  // namespace

Status FromRocksDb(const rocksdb::Status& status) {
  if (status.ok()) return {};
  const char* const detail = status.getState();
  return {CodeOf(status),
          WithBlobFile(status, detail != nullptr ? std::string(detail) : status.ToString())};
}

bool IsFailureToSaveOptions(const Status& status) {
  return status.message().starts_with("Unable to persist options");
}

bool IsFailureToOpenCurrent(const Status& status, bool direct_io) {
  return status.message().starts_with("Found options incompatible with filesystem") ||
         (!direct_io && status.message().starts_with("Direct I/O is not supported"));
}

IOStatus ToRocksDb(const Status& status) {
  const std::string& message = status.message();
  switch (status.code()) {
    case StatusCode::kOk: return IOStatus::OK();
    case StatusCode::kNotFound: return IOStatus::NotFound(message);
    case StatusCode::kAlreadyExists:
    case StatusCode::kInvalidArgument: return IOStatus::InvalidArgument(message);
    case StatusCode::kNotSupported: return IOStatus::NotSupported(message);
    case StatusCode::kConflict:
    case StatusCode::kBusy: return IOStatus::Busy(message);
    case StatusCode::kCorruption: return IOStatus::Corruption(message);
    case StatusCode::kNoSpace: return IOStatus::NoSpace(message);
    case StatusCode::kTimedOut: return IOStatus::TimedOut(message);
    case StatusCode::kClosed:
    case StatusCode::kCancelled:
    case StatusCode::kIoError: break;
  }
  return IOStatus::IOError(message);
}

}  // namespace warmstone
