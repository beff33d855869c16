#pragma once

#include <rocksdb/db.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "cache/common/secret.h"
#include "db/rocks/expiry.h"
#include "db/rocks/index_memory.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

// One table, while it is held open.
struct RowTable {
  uint32_t id = 0;
  CachePolicy policy = CachePolicy::kDefault;
  rocksdb::DB* db = nullptr;
  rocksdb::ColumnFamilyHandle* family = nullptr;
  const IndexMemory* indexes = nullptr;
};

// What the row tier needs from its store. Safe from many threads.
class RowHost {
 public:
  virtual ~RowHost() = default;

  // Runs `action` if the table is open. It must not wait for a write: a flush calls it.
  virtual void WithTable(uint32_t id, const std::function<void(const RowTable&)>& action) = 0;
  // The same for a background thread that enters RocksDB, and also while the store closes. `action`
  // gets null if the table is gone or memory is short. Fails if the store is of no more use.
  virtual Status HoldTable(uint32_t id, const std::function<void(const RowTable*)>& action) = 0;
  // Appends to the write-ahead log, and with `sync` makes all of the log durable. Fails while the
  // log may hold a write that was reported as failed.
  virtual Status LogMarker(std::string_view marker, bool sync) = 0;
  // The names of the MANIFEST and the newest OPTIONS file. Empty if they cannot be read.
  virtual std::string OpeningMark() const = 0;
  virtual ExpiryClock& expiry_clock() const = 0;
  // The same at every open, unless the store cannot keep it.
  virtual Secret RowSecret() = 0;
  // The file of RowCodec. Empty if it cannot be read. Saving is durable, and logs its failure.
  virtual std::string ReadDictionaries() = 0;
  virtual bool SaveDictionaries(std::string_view sealed) = 0;
  virtual void Log(LogLevel level, const std::string& message) = 0;
};

}  // namespace warmstone
