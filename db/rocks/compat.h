// Every difference between the RocksDB versions that Warmstone builds with, 7.8 and newer. Only
// this file, its source and secondary_cache_compat.h look at RocksDB's version.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <rocksdb/version.h>

#include <memory>
#include <string>
#include <vector>

#include "db/metrics/read_context.h"
#include "warmstone/status.h"

#define WARMSTONE_ROCKSDB_AT_LEAST(major, minor) \
  (ROCKSDB_MAJOR > (major) || (ROCKSDB_MAJOR == (major) && ROCKSDB_MINOR >= (minor)))

// The definition of rocksdb::Cache.
#if WARMSTONE_ROCKSDB_AT_LEAST(8, 0)
#include <rocksdb/advanced_cache.h>
#endif
#include <rocksdb/cache.h>

namespace warmstone {

// Before 8.7, an atomic flush that met a disk error could leave every later flush waiting for good.
inline constexpr bool kAtomicFlushSurvivesErrors = WARMSTONE_ROCKSDB_AT_LEAST(8, 7);

// Before 9.0, a database that a disk error has stopped takes no ingestion until it is reopened.
inline constexpr bool kIngestsAfterResume = WARMSTONE_ROCKSDB_AT_LEAST(9, 0);

// See workarounds/dropped_errors.h.
inline constexpr bool kIteratorsDropErrors = !WARMSTONE_ROCKSDB_AT_LEAST(8, 7);
inline constexpr bool kCompactionsDropErrors =
    kIteratorsDropErrors && WARMSTONE_ROCKSDB_AT_LEAST(8, 0);

// Before 9.2, an error for one key of a multi-get can leave the others without their blobs.
inline constexpr bool kMultiGetErrorsSpread = !WARMSTONE_ROCKSDB_AT_LEAST(9, 2);

// Before 9.10, a compaction beside a snapshot at sequence number 0 drops every row that has that
// number, as the rows of a store's first bulk loads would.
inline constexpr bool kSequenceZeroIsSafe = WARMSTONE_ROCKSDB_AT_LEAST(9, 10);

inline constexpr uint32_t kNewestReadableTableFormat = WARMSTONE_ROCKSDB_AT_LEAST(10, 4)  ? 7
                                                       : WARMSTONE_ROCKSDB_AT_LEAST(8, 6) ? 6
                                                                                          : 5;

// From 8.5 on, a compaction fails if a file has fewer rows than it says.
template <typename Options>
void ForgiveMissingRows(Options& options) {
  if constexpr (requires { options.compaction_verify_record_count; }) {
    options.compaction_verify_record_count = false;
  }
}

// From 11 on, RocksDB can go on in the MANIFEST that it finds.
template <typename Options>
void BeginManifestAtOpen(Options& options) {
  if constexpr (requires { options.reuse_manifest_on_open; })
    options.reuse_manifest_on_open = false;
}

// DB::Resume().
Status ResumeRocksDb(rocksdb::DB& db);

// Undoes one DB::DisableFileDeletions().
void AllowFileDeletions(rocksdb::DB& db);

enum class OpenAs { kPrimary, kSecondary, kReadOnly };

// DB::Open(), OpenAsSecondary() or OpenForReadOnly(). The caller owns `handles`, and destroys them
// before the database. A secondary needs `options.info_log`, or it would start a LOG in
// `directory`.
Result<std::unique_ptr<rocksdb::DB>> OpenRocksDb(
    OpenAs role, const rocksdb::DBOptions& options, const std::string& directory,
    const std::vector<rocksdb::ColumnFamilyDescriptor>& families,
    std::vector<rocksdb::ColumnFamilyHandle*>& handles);

template <typename IoOptions>
ReadPurpose PurposeOf(const IoOptions& options) {
  if constexpr (requires { decltype(options.io_activity)::kVerifyFileChecksums; }) {
    using Activity = decltype(options.io_activity);
    const Activity activity = options.io_activity;
    if (activity == Activity::kGet || activity == Activity::kMultiGet) return ReadPurpose::kGet;
    if (activity == Activity::kDBIterator) return ReadPurpose::kIteration;
    if (activity == Activity::kDBOpen) return ReadPurpose::kDatabaseOpen;
    if (activity == Activity::kCompaction || activity == Activity::kFlush ||
        activity == Activity::kVerifyDBChecksum || activity == Activity::kVerifyFileChecksums) {
      return ReadPurpose::kMaintenance;
    }
  }
  return options.rate_limiter_priority == rocksdb::Env::IO_TOTAL ? ReadPurpose::kUnknown
                                                                 : ReadPurpose::kMaintenance;
}

template <typename IoOptions = rocksdb::IOOptions>
inline constexpr bool kAnnouncesVerification = requires(IoOptions options) {
  decltype(options.io_activity)::kVerifyFileChecksums;
};

// Whether RocksDB reads a block again when its checksum fails, as it does from 9.2 on.
template <typename IoOptions = rocksdb::IOOptions>
inline constexpr bool kRetriesCorruptReads = requires(IoOptions options) {
  options.verify_and_reconstruct_read;
};

template <typename IoOptions>
bool IsRetryAfterCorruption(const IoOptions& options) {
  if constexpr (kRetriesCorruptReads<IoOptions>) return options.verify_and_reconstruct_read;
  return false;
}

// FileSystem::SupportedOps() and FSRandomAccessFile::SubmitReadAsync().
#define WARMSTONE_HAS_SUPPORTED_OPS WARMSTONE_ROCKSDB_AT_LEAST(8, 4)
#define WARMSTONE_HAS_SUBMIT_READ_ASYNC WARMSTONE_ROCKSDB_AT_LEAST(11, 8)

#if WARMSTONE_HAS_SUPPORTED_OPS
// For a file system whose reads are synchronous and fill the caller's buffer, and that wants to
// hear of readahead and of failed checksums.
template <typename Ops = rocksdb::FSSupportedOps>
constexpr int64_t CachingFileSystemOps() {
  int64_t ops = 0;
  if constexpr (requires { Ops::kFSPrefetch; }) ops |= 1 << Ops::kFSPrefetch;
  if constexpr (requires { Ops::kVerifyAndReconstructRead; }) {
    ops |= 1 << Ops::kVerifyAndReconstructRead;
  }
  return ops;
}
#endif

template <typename File, typename Callback, typename... Rest>
Callback CallbackOf(rocksdb::IOStatus (File::*)(rocksdb::FSReadRequest&, const rocksdb::IOOptions&,
                                                Callback, Rest...));
// Its request is const in older versions.
using ReadAsyncCallback = decltype(CallbackOf(&rocksdb::FSRandomAccessFile::ReadAsync));

}  // namespace warmstone
