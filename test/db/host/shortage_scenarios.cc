// The process runs out of memory, of threads, or of room on its disk.

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>
#include <vector>

#include "test/db/host/allocation_faults.h"
#include "test/db/host/scenario.h"
#include "warmstone/rocksdb.h"

// How many more threads this one may start before one is refused. Negative refuses none.
static constinit thread_local int threads_until_refusal = -1;

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*body)(void*), void* argument) noexcept {
  if (threads_until_refusal >= 0 && threads_until_refusal-- == 0) return EAGAIN;
  const auto next =
      reinterpret_cast<decltype(&pthread_create)>(::dlsym(RTLD_NEXT, "pthread_create"));
  return next(thread, attributes, body, argument);
}

namespace warmstone {
namespace {

constexpr int kRowsBeforeShortage = 100;
constexpr size_t kLargeBytes = 6 * kMiB;

bool IsOutOfMemory(const Status& status) {
  return status.code() == StatusCode::kIoError && Says(status, "out of memory");
}

// With placed files, which have locks of their own.
Store OpenAndFill(const Options& options) {
  Store store = EXPECT_OK(Store::Open("db", options));
  EXPECT_OK(store.default_table().MoveTo("placed"));
  PutNumbered(store, kRowsBeforeShortage);
  return store;
}

void ExpectWorksWhenReopened(const Options& options) {
  Store store = EXPECT_OK(Store::Open("db", options));
  ExpectNumbered(store, kRowsBeforeShortage);
  EXPECT_OK(store.Put("later", "row"));
  EXPECT_OK(store.Compact());
  EXPECT(EXPECT_OK(store.Check()).sound());
  EXPECT_OK(store.Close());
}

// `prepare` runs while there is memory, and `call` while there is no large block of it.
template <typename Prepare, typename Call>
void FailInsideRocksDb(const Options& options, Prepare prepare, Call call) {
  Store store = OpenAndFill(options);
  prepare(store);
  Cursor cursor = store.NewCursor();
  cursor.SeekToFirst();
  {
    const FailingAllocations failing(kLargeBytes);
    const Status status = call(store);
    Expect(IsOutOfMemory(status), status.ToString(), __LINE__);
  }
  EXPECT(IsOutOfMemory(store.Put("a", "b")) && Says(store.Get("a").status(), "open it again"));
  EXPECT(!cursor.valid() && IsOutOfMemory(cursor.status()));
  EXPECT(IsOutOfMemory(store.Close()));
  EXPECT_OK(store.Close());
  ExpectWorksWhenReopened(options);
}

void FailInEachKindOfWork(const Options& options) {
  const std::string large(kLargeBytes, 'x');
  Batch batch;
  batch.Put("large", large);
  const auto put = [&](Store& store) { EXPECT_OK(store.Write(batch)); };
  const auto put_and_flush = [&](Store& store) {
    put(store);
    EXPECT_OK(store.Flush());
  };
  FailInsideRocksDb(options, put, [&](Store& store) { return store.Write(batch); });
  FailInsideRocksDb(options, put_and_flush,
                    [](Store& store) { return store.Get("large").status(); });
  Options without_blobs = options;  // Or the rest would need no block of the value's size.
  without_blobs.rocksdb_options.insert(0, "enable_blob_files=false;");
  FailInsideRocksDb(without_blobs, put, [](Store& store) { return store.Flush(); });
  FailInsideRocksDb(without_blobs, put_and_flush, [](Store& store) { return store.Compact(); });

  Store store = OpenAndFill(without_blobs);
  EXPECT_OK(store.Write(batch, {Durability::kUnlogged}));
  {
    const FailingAllocations failing(kLargeBytes);
    EXPECT(IsOutOfMemory(store.Close()));
  }
  ExpectWorksWhenReopened(options);
}

constexpr int kFlushNeededFewer = 2;

void FailOneAllocationOfAFlush(const Options& options, int calls_before) {
  const std::string directory = std::to_string(calls_before);
  std::filesystem::create_directory(directory);
  std::filesystem::current_path(directory);
  Store store = OpenAndFill(options);
  FailBackgroundAllocation(calls_before);
  const Status flushed = store.Flush();
  const Status closed = store.Close();
  if (!HasBackgroundAllocationFailed()) ::_exit(kFlushNeededFewer);
  EXPECT((flushed.ok() || IsOutOfMemory(flushed)) && (closed.ok() || IsOutOfMemory(closed)));
  ExpectWorksWhenReopened(options);
}

// Many children at once, because closing a stopped store takes a second.
void FailAllocationsOfAFlushInTurn(const Options& options) {
  constexpr int kStride = 5;  // Creating a file makes at least as many in a row.
  const rlimit no_core{};
  EXPECT(::setrlimit(RLIMIT_CORE, &no_core) == 0);
  int survivors = 0;
  int calls_before = 0;
  for (bool is_past_the_end = false; !is_past_the_end;) {
    std::array<pid_t, 40> children{};
    for (pid_t& child : children) {
      child = StartChild([&] { FailOneAllocationOfAFlush(options, calls_before); });
      calls_before += kStride;
    }
    for (const pid_t child : children) {
      const int status = ExitStatusOf(child);
      // RocksDB aborts for a failure in one of its destructors.
      Expect(status == 0 || status == kFlushNeededFewer || status == 128 + SIGABRT,
             "a child ended with " + std::to_string(status), __LINE__);
      if (status == 0) ++survivors;
      if (status == kFlushNeededFewer) is_past_the_end = true;
    }
  }
  EXPECT(survivors >= 20);
}

void HaveNoMemoryAtAll(const Options& options) {
  Store store = OpenAndFill(options);
  const FlashTier tier = EXPECT_OK(FlashTier::Open({}));
  const std::array<std::string_view, 1> keys = {"key"};
  const std::string long_text(100, 'x');
  rocksdb::Options attached;
  Batch batch;
  {
    const FailingAllocations failing(0);
    batch.Put("key", long_text);
    EXPECT(IsOutOfMemory(Store::Open("other").status()) &&
           IsOutOfMemory(Store::Destroy(long_text)));
    EXPECT(IsOutOfMemory(FlashOptions::Parse("path=flash;size=8M").status()));
    EXPECT(IsOutOfMemory(tier.Attach(attached)) && IsOutOfMemory(tier.NewScope().Attach(attached)));
    EXPECT(IsOutOfMemory(store.Put("key", long_text)) && IsOutOfMemory(store.Write(batch)));
    EXPECT(Says(store.NewCursor().status(), "memory"));
    EXPECT(!store.default_table().NewBulkLoad().Commit().ok());
    EXPECT(store.MultiGet(keys).empty() && store.TableNames().empty());
    EXPECT(IsOutOfMemory(store.Flush()) && IsOutOfMemory(store.Close()));
  }
  ExpectWorksWhenReopened(options);
}

void LimitAddressSpace(std::optional<uint64_t> spare_bytes) {
  uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit limit{};
  EXPECT(::getrlimit(RLIMIT_AS, &limit) == 0);
  limit.rlim_cur = spare_bytes ? pages * ::getpagesize() + *spare_bytes : limit.rlim_max;
  EXPECT(::setrlimit(RLIMIT_AS, &limit) == 0);
}

// Writers that wait for each other inside RocksDB would not survive an exception there.
void WriteUpToTheLimit(Options options) {
#ifdef __SANITIZE_ADDRESS__
  ::_exit(kSkippedScenario);  // Its allocator ends the process at the limit.
#endif
  options.write_buffer_bytes = 4 * kGiB;
  options.rocksdb_options = "arena_block_size=1M";
  Store store = OpenAndFill(options);
  std::vector<std::thread> writers(3);
  LimitAddressSpace(64 * kMiB);
  for (std::thread& writer : writers) {
    writer = std::thread([&] {
      const std::string value(100 * kKiB, 'x');
      Status status;
      while (status.ok()) status = store.Put("key", value);
      EXPECT(IsOutOfMemory(status));
    });
  }
  for (std::thread& writer : writers) writer.join();
  LimitAddressSpace(std::nullopt);
  EXPECT_OK(store.Put("key", "fits"));
  ExpectNumbered(store, kRowsBeforeShortage);
}

// No machine has the address space for such a stack.
void AllowThreads(bool allowed) {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, allowed ? 8 * kMiB : 1024 * kTiB);
  EXPECT(::pthread_setattr_default_np(&attributes) == 0);
  ::pthread_attr_destroy(&attributes);
}

void HaveNoMoreThreads(const Options& options) {
  Store store = OpenAndFill(options);
  Store of_many_files =
      EXPECT_OK(Store::Open("many", {.rocksdb_options = "disable_auto_compactions=true"}));
  for (int file = 0; file < 16; ++file) {
    PutNumbered(of_many_files, 1);
    EXPECT_OK(of_many_files.Flush());
  }
  AllowThreads(false);
  ExpectNumbered(EXPECT_OK(Store::Open("many", {.read_only = true})), 1);
  EXPECT_OK(store.Compact());
  ExpectNumbered(store, kRowsBeforeShortage);
  ExpectNumbered(EXPECT_OK(Store::Open("db", {.read_only = true})), kRowsBeforeShortage);
  EXPECT(EXPECT_OK(store.Check()).sound());
  EXPECT_OK(store.Backup("backup"));
  EXPECT_OK(store.Close());
  EXPECT(Says(Store::Open("db", options).status(), "thread"));
  AllowThreads(true);
  ExpectWorksWhenReopened(options);
}

void RefuseEachThreadOfAnOpen(const Options& options) {
  const Store keeps_rocksdbs_timer_running = EXPECT_OK(Store::Open("other"));
  EXPECT_OK(OpenAndFill(options).Close());
  int failures = 0;
  for (int thread = 0;; ++thread) {
    threads_until_refusal = thread;
    const Result<Store> store = Store::Open("db", options);
    const int left = std::exchange(threads_until_refusal, -1);
    if (store.ok()) {
      ExpectNumbered(*store, kRowsBeforeShortage);
    } else {
      EXPECT(Says(store.status(), "thread"));
      ++failures;
    }
    if (left >= 0) break;
  }
  EXPECT(failures >= 3);
  ExpectWorksWhenReopened(options);
}

void MountDisk(unsigned long flags, const char* limits) {
  if (::mount("none", "disk", "tmpfs", flags, limits) != 0) ::_exit(kSkippedScenario);
}

// `limits` say whether blocks or inodes run out.
void FillTheDisk(Options options, const char* limits) {
  std::filesystem::create_directory("disk");
  if (::unshare(CLONE_NEWNS) != 0 || ::mount("", "/", "", MS_REC | MS_PRIVATE, "") != 0) {
    ::_exit(kSkippedScenario);
  }
  MountDisk(0, limits);
  options.rocksdb_options = "max_log_file_size=1K";
  Store store = EXPECT_OK(Store::Open("disk/db", options));
  PutNumbered(store, kRowsBeforeShortage);
  const std::string page(4 * kKiB, 'x');
  for (int i = 0; std::ofstream("disk/" + NumberedKey(i)) << page << std::flush; ++i) continue;

  for (int round = 0; round < 2; ++round) {
    static_cast<void>(store.Put("key", page));
    for (const Status& status : {store.Flush(), store.CreateTable("new").status(), store.Compact(),
                                 store.Backup("disk/backup"), Store::Open("disk/new").status()}) {
      Expect(!status.ok() && status.code() != StatusCode::kCorruption, status.ToString(), __LINE__);
    }
    ExpectNumbered(store, kRowsBeforeShortage);
  }
  MountDisk(MS_REMOUNT, "size=1g,nr_inodes=100k");
  EXPECT_OK(store.Put("key", "fits"));
  EXPECT_OK(store.CreateTable("new"));
  EXPECT_OK(store.Compact());
  EXPECT_OK(store.Close());
  EXPECT(std::filesystem::file_size("disk/db/LOG") > 0);
  ExpectNumbered(EXPECT_OK(Store::Open("disk/db", options)), kRowsBeforeShortage);
}

}  // namespace

bool RunShortageScenario(std::string_view name, const Options& options) {
  if (name == "no large blocks") {
    FailInEachKindOfWork(options);
  } else if (name == "one allocation of a flush") {
    FailAllocationsOfAFlushInTurn(options);
  } else if (name == "no memory at all") {
    HaveNoMemoryAtAll(options);
  } else if (name == "address space") {
    WriteUpToTheLimit(options);
  } else if (name == "one thread refused") {
    RefuseEachThreadOfAnOpen(options);
  } else if (name == "no threads") {
    HaveNoMoreThreads(options);
  } else if (name == "no disk blocks") {
    FillTheDisk(options, "size=8m");
  } else if (name == "no inodes") {
    FillTheDisk(options, "size=1g,nr_inodes=200");
  } else {
    return false;
  }
  return true;
}

}  // namespace warmstone
