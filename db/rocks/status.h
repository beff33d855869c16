// Conversions between RocksDB's small value types and ours.
#pragma once

#include <rocksdb/io_status.h>
#include <rocksdb/slice.h>
#include <rocksdb/status.h>

#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

// A missing file becomes kIoError, so that kNotFound never stands for a fault.
Status FromRocksDb(const rocksdb::Status& status);

// With no message, which would cost an allocation.
inline Status Absent() { return {StatusCode::kNotFound, {}}; }

// As FromRocksDb(), but an absent key is Absent().
inline Status FromFailedGet(const rocksdb::Status& status) {
  return status.IsNotFound() && !status.IsPathNotFound() ? Absent() : FromRocksDb(status);
}

// RocksDB tells these two only in words. The first follows a change of tables that was made. For
// the second it has tried the options by opening CURRENT, and blames them for any error.
bool IsFailureToSaveOptions(const Status& status);
bool IsFailureToOpenCurrent(const Status& status, bool direct_io);

// An IOStatus is also a rocksdb::Status.
rocksdb::IOStatus ToRocksDb(const Status& status);

// An empty view may have a null pointer, which RocksDB asserts against.
inline rocksdb::Slice ToSlice(std::string_view bytes) {
  return bytes.empty() ? rocksdb::Slice() : rocksdb::Slice(bytes.data(), bytes.size());
}

}  // namespace warmstone
