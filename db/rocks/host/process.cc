#include "db/rocks/host/process.h"

#include <rocksdb/convenience.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <optional>
#include <utility>

#include "util/fork.h"

// RocksDB's headers offer no way to its timer, nor to its thread-local pointers. Its
// library exports these from 7.8 to 11. They are weak so that a later one may drop them.
namespace warmstone::rocksdb_private {
[[gnu::weak]] void* Timer() asm("_ZN7rocksdb21PeriodicTaskScheduler7DefaultEv");
[[gnu::weak]] void* ThreadLocalsMutex() asm("_ZN7rocksdb14ThreadLocalPtr10StaticMeta5MutexEv");
[[gnu::weak]] void Lock(void* mutex) asm("_ZN7rocksdb4port5Mutex4LockEv");
[[gnu::weak]] void Unlock(void* mutex) asm("_ZN7rocksdb4port5Mutex6UnlockEv");
// A thread-local pointer is an object that holds only its number.
[[gnu::weak]] void* GetPointer(const uint32_t* number) asm("_ZNK7rocksdb14ThreadLocalPtr3GetEv");
[[gnu::weak]] void SetPointer(uint32_t* number,
                              void* to) asm("_ZN7rocksdb14ThreadLocalPtr5ResetEPv");
[[gnu::weak]] extern void* const kInUse asm("_ZN7rocksdb12SuperVersion8kSVInUseE");
}  // namespace warmstone::rocksdb_private

namespace warmstone {
namespace {

constinit std::atomic<int> rocksdb_users = 0;
constinit bool in_use_at_fork = false;
constinit bool has_lost_threads = false;  // Set in a child, and so in its children.
constinit std::optional<int> exit_status;

// Some of the static objects are made only when the first table file is written or read.
void MakeStaticObjects() {
  const std::unique_ptr<rocksdb::Env> in_memory(rocksdb::NewMemEnv(rocksdb::Env::Default()));
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(1));
  rocksdb::Options options;
  options.env = in_memory.get();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  rocksdb::SstFileWriter writer({}, options);
  if (writer.Open("/table").ok() && writer.Put("", "").ok() && writer.Finish().ok()) {
    rocksdb::SstFileReader(options).Open("/table").PermitUncheckedError();
  }
  rocksdb::GetSupportedCompressions();
  if (rocksdb_private::Timer != nullptr) rocksdb_private::Timer();
}

// Every flush, compaction and new thread takes this lock, and so would a child's own store.
bool CanLockThreadLocals() {
  using namespace rocksdb_private;
  return ThreadLocalsMutex != nullptr && Lock != nullptr && Unlock != nullptr;
}

bool CanMendThreads() {
  using namespace rocksdb_private;
  return GetPointer != nullptr && SetPointer != nullptr && &kInUse != nullptr;
}

void BeforeFork() {
  static constinit bool learns_status = false;
  in_use_at_fork = has_lost_threads || rocksdb_users > 0 ||
                   rocksdb::Env::Default()->GetBackgroundThreads(rocksdb::Env::LOW) > 0;
  // Registered late, so that it runs early.
  if (in_use_at_fork && !std::exchange(learns_status, true)) {
    ::on_exit([](int status, void*) { exit_status = status; }, nullptr);
  }
  if (CanLockThreadLocals()) rocksdb_private::Lock(rocksdb_private::ThreadLocalsMutex());
}

void AfterFork(bool in_child) {
  if (in_child) has_lost_threads = in_use_at_fork;
  if (CanLockThreadLocals()) rocksdb_private::Unlock(rocksdb_private::ThreadLocalsMutex());
}

void BeforeRocksDbEnds() {
  SurroundForks(nullptr, nullptr);
  if (!has_lost_threads || !exit_status) return;
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
  ::_exit(*exit_status);
}

}  // namespace

void PrepareRocksDb() {
  [[maybe_unused]] static const bool prepared = [] {
    MakeStaticObjects();
    std::atexit(BeforeRocksDbEnds);
    SurroundForks(BeforeFork, AfterFork);
    return true;
  }();
}

void PrepareThreadForRocksDb() { rocksdb::get_perf_context(); }

void MendThreadAfterRocksDb() {
  using namespace rocksdb_private;
  constexpr uint32_t kMostPointers = 1 << 16;  // One for each open column family.
  if (!CanMendThreads()) return;
  for (uint32_t number = 0; number < kMostPointers; ++number) {
    if (GetPointer(&number) == kInUse) SetPointer(&number, nullptr);
  }
}

bool HasRocksDbInternals() {
  return rocksdb_private::Timer != nullptr && CanLockThreadLocals() && CanMendThreads();
}

RocksDbInUse::RocksDbInUse() {
  PrepareRocksDb();
  ++rocksdb_users;
}

RocksDbInUse::~RocksDbInUse() { --rocksdb_users; }

}  // namespace warmstone
