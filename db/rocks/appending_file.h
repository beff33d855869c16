#pragma once

#include <rocksdb/file_system.h>

namespace warmstone {

// A wrapper of a log or a MANIFEST, which sees every append in one function.
class AppendingFile : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::Append;
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;

  rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                           const rocksdb::DataVerificationInfo& /*checksum*/,
                           rocksdb::IODebugContext* debug) final {
    return Append(data, options, debug);
  }
};

}  // namespace warmstone
