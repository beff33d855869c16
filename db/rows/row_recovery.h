#pragma once

#include <rocksdb/wal_filter.h>

#include <cstdint>
#include <optional>
#include <string>

#include "db/rows/batch_changes.h"
#include "db/rows/cache/row_cache.h"
#include "warmstone/status.h"

namespace warmstone {

// Decides whether the rows that flash recovered are still current. It watches RocksDB replay its
// write-ahead log, and erases each row that was written after the checkpoint's opening marker. It
// changes nothing of the replay. For the one thread that opens the store.
class RowRecovery final : public rocksdb::WalFilter, private ChangeListener {
 public:
  // `opening_mark` is the database's before it is opened.
  RowRecovery(const std::optional<std::string>& tag, const std::string& opening_mark,
              RowCache& rows);

  // Once the database is open: OK if the rows that remain are current, else why they may not be.
  Status Verdict(uint64_t latest_sequence) const;

  const char* Name() const override;
  WalProcessingOption LogRecordFound(unsigned long long log_number, const std::string& log_name,
                                     const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* changed,
                                     bool* was_changed) override;

 private:
  void OnKey(uint32_t table_id, std::string_view key) override;
  void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) override;
  void OnLogData(std::string_view data) override;

  RowCache& rows_;
  std::string opening_marker_;
  std::string closing_marker_;
  std::string_view doubt_;  // The first reason to reject the rows.
  bool opened_ = false;
  bool closed_ = false;
  uint64_t next_sequence_ = 0;
};

}  // namespace warmstone
