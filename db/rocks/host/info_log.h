#pragma once

#include <rocksdb/env.h>

#include <memory>
#include <string>

namespace warmstone {

// A LOG file that cannot fail. It loses the lines that the disk does not take, and goes on when it
// takes them again. RocksDB's own stops at the first error, and with assertions it aborts. Safe
// from many threads.
std::shared_ptr<rocksdb::Logger> NewInfoLog(std::string path);

}  // namespace warmstone
