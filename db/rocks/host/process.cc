#include "db/rocks/host/process.h"

#include <rocksdb/convenience.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/system_clock.h>
#include <rocksdb/table.h>
#include <unistd.h>

#include <array>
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

// The locks of the whole process that a child's own store would take, outer first. RocksDB's timer
// thread takes the first whenever it wakes, and every flush, compaction and new thread the second.
// Null for one that cannot be found.
std::array<void*, 2> ProcessLocks() {
  using namespace rocksdb_private;
  if (Timer == nullptr || ThreadLocalsMutex == nullptr || Lock == nullptr || Unlock == nullptr) {
    return {};
  }
  // A timer begins with a pointer to its clock, and its mutex follows.
  void** const timer = static_cast<void**>(Timer());
  const bool is_as_known = timer[0] == rocksdb::SystemClock::Default().get();
  return {is_as_known ? timer + 1 : nullptr, ThreadLocalsMutex()};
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
  for (void* const lock : ProcessLocks()) {
    if (lock != nullptr) rocksdb_private::Lock(lock);
  }
}

void AfterFork(bool in_child) {
  if (in_child) has_lost_threads = in_use_at_fork;
  for (void* const lock : ProcessLocks()) {
    if (lock != nullptr) rocksdb_private::Unlock(lock);
  }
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

bool HasRocksDbInternals() { return ProcessLocks()[0] != nullptr && CanMendThreads(); }

RocksDbInUse::RocksDbInUse() {
  PrepareRocksDb();
  ++rocksdb_users;
}

RocksDbInUse::~RocksDbInUse() { --rocksdb_users; }

}  // namespace warmstone
