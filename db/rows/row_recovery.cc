#include "db/rows/row_recovery.h"

#include "db/rows/cache/checkpoint_tag.h"

namespace warmstone {

RowRecovery::RowRecovery(const std::optional<std::string>& tag, const std::string& opening_mark,
                         RowCache& rows)
    : rows_(rows) {
  const std::optional<CheckpointTag> decoded =
      tag ? DecodeCheckpointTag(*tag, rows.deleted_ranges()) : std::nullopt;
  if (!decoded) {
    doubt_ = "they are of another format version";
    return;
  }
  if (opening_mark.empty() || decoded->opening_mark != opening_mark) {
    doubt_ = "the database has been opened, replaced or reconfigured since they were saved";
  }
  opening_marker_ = decoded->MarkerText(CheckpointTag::Marker::kOpening);
  closing_marker_ = decoded->MarkerText(CheckpointTag::Marker::kClosing);
}

Status RowRecovery::Verdict(uint64_t latest_sequence) const {
  std::string_view doubt = doubt_;
  if (doubt.empty() && !closed_) doubt = "the write-ahead log does not reach back to their saving";
  if (doubt.empty() && next_sequence_ != latest_sequence + 1) {
    doubt = "the database holds changes that its write-ahead log does not";
  }
  return doubt.empty() ? Status() : Status(StatusCode::kNotFound, std::string(doubt));
}

// RocksDB records this name in the OPTIONS file, from which its tools would try to make the filter.
// It is needed only while opening, so it goes by the name that means none.
const char* RowRecovery::Name() const { return "nullptr"; }

rocksdb::WalFilter::WalProcessingOption RowRecovery::LogRecordFound(
    unsigned long long /*log_number*/, const std::string& /*log_name*/,
    const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* /*changed*/, bool* /*was_changed*/) {
  if (!doubt_.empty()) return WalProcessingOption::kContinueProcessing;
  // A batch starts with the sequence number of its first change. A marker uses none up.
  const auto sequence = ByteReader(batch.Data()).Fixed<uint64_t>();
  if (opened_ && sequence != next_sequence_) doubt_ = "the write-ahead log has a gap";
  next_sequence_ = sequence + batch.Count();
  if (!ListChanges(batch)) doubt_ = "the write-ahead log holds records of another program";
  return WalProcessingOption::kContinueProcessing;
}

void RowRecovery::OnKey(uint32_t table_id, std::string_view key) {
  if (opened_) RowCache::Write(rows_).Change(table_id, key);
}

void RowRecovery::OnRange(uint32_t table_id, std::string_view begin, std::string_view end) {
  if (opened_) RowCache::Write(rows_).ChangeRange(table_id, begin, end);
}

void RowRecovery::OnLogData(std::string_view data) {
  if (data == kUnloggedChangeMarker && opened_) doubt_ = "a bulk load has followed their saving";
  if (data == opening_marker_) opened_ = true;
  if (data == closing_marker_ && opened_) closed_ = true;
}

}  // namespace warmstone
