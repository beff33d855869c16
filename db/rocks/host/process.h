// RocksDB keeps threads, locks and static objects for the whole process. This makes them safe at
// fork() and at exit.
#pragma once

namespace warmstone {

// Has RocksDB make its static objects, so that they outlast every static object and exit handler
// that comes later. Safe from many threads; only the first call does anything.
void PrepareRocksDb();

// Has the calling thread make RocksDB's thread-local objects. The C library ends the process if it
// has no memory for that.
void PrepareThreadForRocksDb();
// After an exception has crossed RocksDB on the calling thread. An interrupted read leaves a marker
// where a pointer belongs, and RocksDB would follow it as the thread ends.
void MendThreadAfterRocksDb();

// Whether this RocksDB exports all the private symbols that the calls above use. They do without
// any that it lacks.
bool HasRocksDbInternals();

// Held by whatever may keep one of RocksDB's threads running. RocksDB's static destructors wait for
// those, so a child that is forked meanwhile ends before them, and before whatever follows them.
class RocksDbInUse {
 public:
  RocksDbInUse();
  RocksDbInUse(const RocksDbInUse&) = delete;
  RocksDbInUse& operator=(const RocksDbInUse&) = delete;
  ~RocksDbInUse();
};

}  // namespace warmstone
