// Rows that expire. Each value of such a table ends in its time: 8 bytes, lowest first, of
// nanoseconds since 1970. Caches hold that too, and every read compares it with the clock.
#pragma once

#include <rocksdb/options.h>
#include <rocksdb/table_properties.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone {

// The system's clock, except that it stands still where that goes back: a row that has once been
// expired may be gone from the files, and yet be cached. Safe from many threads.
class ExpiryClock {
 public:
  using Source = std::function<ExpiryTime()>;

  explicit ExpiryClock(Source source) : source_(std::move(source)) {}

  ExpiryTime Now();
  // The last that Now() has returned, or 1970.
  ExpiryTime latest() const { return latest_; }
  // kNeverExpires if that is past the year 2262.
  ExpiryTime After(std::chrono::seconds lifetime);
  // Fails if a row with that time would be expired only because the system's clock has gone back.
  Status CheckCanKeepUntil(ExpiryTime expires_at) const;

 private:
  const Source source_;
  std::atomic<ExpiryTime> latest_{ExpiryTime()};
};

std::string EncodeExpiry(ExpiryTime expires_at);
// Takes the time off the end of `stored`. Only another program can write a value that is too short
// for one, and that never expires.
ExpiryTime TakeExpiry(std::string_view& stored);

// Has the table's compactions drop its expired rows, and its files note their HalfLifeOf(). Large
// values stay out of blob files, where a compaction would have to seek for each one's time. `mark`
// names the filter.
void DropExpiredRows(std::string mark, const std::shared_ptr<ExpiryClock>& clock,
                     rocksdb::ColumnFamilyOptions& options);
// A filter that drops nothing, and only puts `mark` in the OPTIONS file.
void MarkInOptions(std::string mark, rocksdb::ColumnFamilyOptions& options);

// When half of the bytes of the file's rows have expired. Long ago, if another program wrote it.
ExpiryTime HalfLifeOf(const rocksdb::TableProperties& file);

}  // namespace warmstone
