// The types in the signatures of RocksDB's file systems, which are long enough without a prefix.
#pragma once

#include <rocksdb/file_system.h>

namespace warmstone {

using rocksdb::FileOptions;
using rocksdb::FSDirectory;
using rocksdb::FSRandomAccessFile;
using rocksdb::FSSequentialFile;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

}  // namespace warmstone
