#pragma once

#include <rocksdb/wal_filter.h>

#include <cstdint>
#include <optional>
#include <string>

#include "db/rocks/expiry.h"
#include "db/rows/batch_changes.h"
#include "db/rows/cache/checkpoint_tag.h"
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
              ExpiryClock& clock, RowCache& rows)
      : rows_(rows) {
    const std::optional<CheckpointTag> decoded = DecodeCheckpointTag(
        OpenCheckpointTag(tag.value_or(""), rows.secret()), rows.deleted_ranges());
    if (!decoded) {
      doubt_ = "they were saved by another database, or under another key";
      return;
    }
    if (!rows.codec().DescendsFrom(decoded->dictionaries_version)) {
      doubt_ = "the dictionaries that compressed them are lost";
    }
    if (opening_mark.empty() || decoded->opening_mark != opening_mark) {
      doubt_ = "the database has been opened, replaced or reconfigured since they were saved";
    }
    // A compaction may have dropped rows that would now seem alive.
    if (decoded->expired_until > ExpiryTime() && clock.Now() < decoded->expired_until) {
      doubt_ = "the system's clock has gone back since they were saved";
    }
    opening_marker_ = decoded->MarkerText(CheckpointTag::Marker::kOpening);
    closing_marker_ = decoded->MarkerText(CheckpointTag::Marker::kClosing);
  }

  // Once the database is open: OK if the rows that remain are current, else why they may not be.
  Status Verdict(uint64_t latest_sequence) const {
    std::string_view doubt = doubt_;
    if (doubt.empty() && !closed_) {
      doubt = "the write-ahead log does not reach back to their saving";
    }
    if (doubt.empty() && next_sequence_ != latest_sequence + 1) {
      doubt = "the database holds changes that its write-ahead log does not";
    }
    return doubt.empty() ? Status() : Status(StatusCode::kNotFound, std::string(doubt));
  }

  // RocksDB records this name in the OPTIONS file, from which its tools would try to make the
  // filter. It is needed only while opening, so it goes by the name that means none.
  const char* Name() const override { return "nullptr"; }

  WalProcessingOption LogRecordFound(unsigned long long /*log_number*/,
                                     const std::string& /*log_name*/,
                                     const rocksdb::WriteBatch& batch,
                                     rocksdb::WriteBatch* /*changed*/,
                                     bool* /*was_changed*/) override {
    if (!doubt_.empty()) return WalProcessingOption::kContinueProcessing;
    // A batch starts with the sequence number of its first change. A marker uses none up.
    const auto sequence = ByteReader(batch.Data()).Fixed<uint64_t>();
    if (opened_ && sequence != next_sequence_) doubt_ = "the write-ahead log has a gap";
    next_sequence_ = sequence + batch.Count();
    if (!ListChanges(batch)) doubt_ = "the write-ahead log holds records of another program";
    return WalProcessingOption::kContinueProcessing;
  }

 private:
  void OnKey(uint32_t table_id, std::string_view key) override {
    if (opened_) RowCache::Write(rows_).Change(table_id, key);
  }

  void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) override {
    if (opened_) RowCache::Write(rows_).ChangeRange(table_id, begin, end);
  }

  void OnLogData(std::string_view data) override {
    if (data == kUnloggedChangeMarker && opened_) doubt_ = "a bulk load has followed their saving";
    if (data == opening_marker_) opened_ = true;
    if (data == closing_marker_ && opened_) closed_ = true;
  }

  RowCache& rows_;
  std::string opening_marker_;
  std::string closing_marker_;
  std::string_view doubt_;  // The first reason to reject the rows.
  bool opened_ = false;
  bool closed_ = false;
  uint64_t next_sequence_ = 0;
};

}  // namespace warmstone
