#pragma once

#include "db/rocks/file_types.h"

namespace warmstone {

// A wrapper of a log or a MANIFEST, which sees every append in one function.
class AppendingFile : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::Append;
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/, IODebugContext* debug) final {
    return Append(data, options, debug);
  }
};

}  // namespace warmstone
