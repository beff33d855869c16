// An embedded key-value store on RocksDB, with a persistent flash cache in front of its disk.
// This header brings in all that a Store needs, and nothing of RocksDB.
//
// In all of these headers, later releases may add enumerators, and members at the end of a struct.
// Members have initialisers so that a caller can name only some under -Wextra. What is in the
// namespace `internal` is no part of the API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/advice.h"
#include "warmstone/export.h"
#include "warmstone/operations.h"
#include "warmstone/options.h"
#include "warmstone/statistics.h"
#include "warmstone/status.h"
#include "warmstone/table.h"
#include "warmstone/transaction.h"

namespace warmstone {

namespace internal {
class BatchState;
class StoreState;
}  // namespace internal

// Changes to any tables of one store, which Store::Write() applies in order, all or none. It owns
// copies of its keys and values. Bad input is reported by Write(). One thread at a time.
class WARMSTONE_EXPORT Batch {
 public:
  Batch();
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  ~Batch();

  void Put(const Table& table, std::string_view key, std::string_view value);
  void PutUntil(const Table& table, std::string_view key, std::string_view value,
                ExpiryTime expires_at);
  void Add(const Table& table, std::string_view key, int64_t amount);
  void Delete(const Table& table, std::string_view key);
  void DeleteRange(const Table& table, std::string_view begin, std::string_view end);

  // The same, for the default table.
  void Put(std::string_view key, std::string_view value);
  void Delete(std::string_view key);
  void DeleteRange(std::string_view begin, std::string_view end);

  size_t count() const;
  void Clear();

 private:
  friend struct internal::Access;
  std::unique_ptr<internal::BatchState> state_;
};

// Owns an open database and its caches. Every method is safe from many threads, Close() included.
// Errors are as described at Table; on a follower, whatever would write fails with kNotSupported.
// Moving or destroying it must not overlap a call; once moved from, it fails with kInvalidArgument.
class WARMSTONE_EXPORT Store {
 public:
  // Opens the RocksDB database in `directory`. Fails with kBusy if another store is writing it or
  // is using its flash, with kAlreadyExists if a flash path holds something else, and with kIoError
  // if the directory of a placed table or of the log is missing. Fails with kCorruption, naming the
  // file, if one is missing or cut, or the MANIFEST or the synced part of a log is damaged.
  // It does not wait for the flash index, which loads in the background.
  static Result<Store> Open(const std::string& directory, const Options& options = {});

  // Deletes a closed store, with its placed files, or a backup. A missing or empty directory
  // succeeds; one that holds no database fails with kInvalidArgument and is left alone. Copies of
  // its data stay on flash until they are overwritten, encrypted under keys that only its files
  // gave. Fails with kBusy while a store is writing it.
  static Status Destroy(const std::string& directory);

  // Makes a new store in `directory` from what Backup() wrote, which stays as it is. Fails with
  // kAlreadyExists unless `directory` is missing or empty, with kCorruption, naming the file,
  // if the backup has changed, and with kCancelled if `progress` says so. A failure leaves nothing.
  static Status Restore(const std::string& backup, const std::string& directory,
                        const RestoreOptions& options = {});

  // Check() for a store or a backup that is not open here, even one too damaged to open. It may run
  // beside a writer, and changes nothing. Fails with kNotFound if `directory` holds no store.
  // Of a backup it verifies every file, as Restore() would.
  static Result<CheckResult> CheckDirectory(const std::string& directory,
                                            const ProgressFunction& progress = {});

  // Gives up what is damaged in a closed store, so that it opens and passes a check. It saves the
  // sound blocks of table files and the writes before a log's damage, and keeps the damaged files
  // aside. It reads all of the store, and without a sound MANIFEST rewrites all. `options` are
  // those for Open(). Fails as that does, and can be run again after a failure or a crash.
  static Result<RepairResult> Repair(const std::string& directory, const Options& options = {});

  Store(Store&& other) noexcept;
  Store& operator=(Store&& other) noexcept;
  // Closes the store. Call Close() first to learn of an error.
  ~Store();

  // Waits for running calls, flushes, so that the store needs no log, and saves the flash tier's
  // state. Tables, cursors, snapshots and bulk loads that remain are harmless, and report kClosed.
  // Closing again succeeds.
  Status Close();

  // These act on the default table; see Table.
  Result<std::string> Get(std::string_view key, const ReadOptions& options = {}) const;
  std::vector<Result<std::string>> MultiGet(std::span<const std::string_view> keys,
                                            const ReadOptions& options = {}) const;
  Cursor NewCursor(const CursorOptions& options = {}) const;
  Status Put(std::string_view key, std::string_view value, const WriteOptions& options = {});
  Status Delete(std::string_view key, const WriteOptions& options = {});
  Status DeleteRange(std::string_view begin, std::string_view end,
                     const WriteOptions& options = {});

  Status Write(const Batch& batch, const WriteOptions& options = {});
  Result<Snapshot> NewSnapshot() const;

  // Runs `function` in a new transaction, and commits that unless it returns a failure, which is
  // passed on, as is an exception. After a conflict it runs `function` again, so that should have
  // no other effects: write through the Transaction, not through a Table. From the third run on,
  // writes to what it has read wait for it, so it cannot starve. Fails with kConflict only if
  // `function` keeps making or awaiting such a write, or outlasting a row that expires.
  //
  //   Status status = store.Transact([&](Transaction& transaction) -> Status {
  //     Result<std::string> owner = transaction.Get(seats, "14C");
  //     if (owner.ok()) return {StatusCode::kAlreadyExists, "the seat is taken"};
  //     transaction.Put(seats, "14C", "Ann");
  //     return {};
  //   }, {Durability::kDurable});
  Status Transact(const std::function<Status(Transaction&)>& function,
                  const WriteOptions& options = {});
  // For a caller who commits, and retries, by itself. A failure shows in the transaction's calls.
  Transaction NewTransaction();

  // A table is a RocksDB column family. The one named "default" always exists.
  Table default_table() const;
  // The name is any 1 to kMaxKeyBytes bytes. Fails with kAlreadyExists if it is taken.
  Result<Table> CreateTable(std::string_view name, const TableOptions& options = {});
  // Fails with kNotFound if there is none of that name.
  Result<Table> OpenTable(std::string_view name) const;
  // Deletes the table and its rows. Fails as OpenTable(), and with kInvalidArgument for "default".
  Status DropTable(std::string_view name);
  // In bytewise order.
  std::vector<std::string> TableNames() const;

  // Writes every table's write buffer to a table file, which makes all earlier writes durable.
  Status Flush();
  // Rewrites every table into one sorted run, and returns when that is done.
  Status Compact();
  // Copies one moment of the store, with every earlier write and with its placed tables, into a
  // directory that is missing or empty, while reads and writes go on. Flash is left out. A failure
  // leaves nothing, and a crash nothing that can be opened or restored. Unlogged writes during the
  // call may be missing from that moment. A follower copies the writer's store as it is now, with
  // the writes that have reached its log.
  // Fails with kCancelled if `progress` says so, and with kNotFound if `since` is no backup.
  Status Backup(const std::string& directory, const BackupOptions& options = {});
  // On a follower, takes in what the writer has written since. On the writer, does nothing.
  Status CatchUp();
  // Reads every table file and log from the disk, past all caches, and verifies its checksums,
  // while reads and writes go on. The result names each damaged or missing file. A failure means
  // that the files could not be listed, and is kCorruption for a damaged MANIFEST. Also for a
  // follower. Close() ends it, with kClosed.
  Result<CheckResult> Check(const ProgressFunction& progress = {}) const;

  // These three change FlashOptions while reads and writes go on, on a follower too. Only the
  // tool learns of that: give the next Open() the new settings. They fail with kNotSupported if the
  // store was opened without flash, and a failure changes nothing.
  Status SetFlashWriteBudget(uint64_t bytes_per_second);
  // Fails as Open() would with FlashOptions::required. The device keeps its blocks, not its rows.
  Status AddFlashDevice(const FlashDevice& device);
  // The device is released on return, and the others stay warm. `path` is as it was given, whatever
  // that means by now, or any other that leads there. Fails with kNotFound if it is neither.
  Status DropFlashDevice(const std::string& path);

  // After Close(), the final counts.
  Statistics GetStatistics() const;
  // Predicts from a sample of the writer's reads, which outlasts restarts; a follower uses the one
  // that the writer last saved. It may compute for a second. Too small a sample is no failure: see
  // Advice::reliable. Fails with kInvalidArgument for bad options.
  Result<Advice> Advise(const AdviceOptions& options = {}) const;
  // One of RocksDB's own reports on the default table, such as "rocksdb.stats". Names and contents
  // are RocksDB's, and change with it. Fails with kNotFound for a name that it does not know.
  Result<std::string> GetRocksDbProperty(std::string_view name) const;

 private:
  friend struct internal::Access;
  explicit Store(std::shared_ptr<internal::StoreState> state);
  std::shared_ptr<internal::StoreState> state_;
};

}  // namespace warmstone
