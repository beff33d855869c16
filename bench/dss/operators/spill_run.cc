#include "bench/dss/operators/spill_run.h"

#include <utility>

#include "util/errors.h"

namespace warmstone::tpch {

SpillRun::~SpillRun() {
  for (const SpillSpace::Block& block : blocks_) space_.Free(block);
}

Status SpillRun::Append(const Record& record) {
  if (!buffer_) buffer_.emplace(space_.block_bytes());
  const RecordLengths lengths = LengthsOf(record);
  WARMSTONE_RETURN_IF_ERROR(AppendBytes({reinterpret_cast<const char*>(&lengths), sizeof lengths}));
  WARMSTONE_RETURN_IF_ERROR(AppendBytes(record.key));
  return AppendBytes(record.value);
}

Status SpillRun::AppendBytes(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t copied =
        bytes.copy(buffer_->data() + buffered_bytes_, space_.block_bytes() - buffered_bytes_);
    bytes.remove_prefix(copied);
    buffered_bytes_ += copied;
    if (buffered_bytes_ == space_.block_bytes()) WARMSTONE_RETURN_IF_ERROR(WriteBlock());
  }
  return {};
}

Status SpillRun::WriteBlock() {
  const Result<SpillSpace::Block> block =
      space_.Write(buffer_->data(), std::exchange(buffered_bytes_, 0));
  if (block.ok()) blocks_.push_back(*block);
  return block.status();
}

Status SpillRun::Flush() {
  if (buffered_bytes_ > 0) WARMSTONE_RETURN_IF_ERROR(WriteBlock());
  buffer_.reset();
  return {};
}

Status SpillRun::ForEach(RecordSink sink) const {
  RunReader reader(*this);
  for (Record record; reader.Next(record);)
    WARMSTONE_RETURN_IF_ERROR(sink(record.key, record.value));
  return reader.status();
}

bool RunReader::Next(Record& record) {
  if (unread_.empty() && next_block_ == run_.blocks_.size()) return false;
  const std::string_view head = Take(sizeof(RecordLengths));
  if (!status_.ok()) return false;
  const auto [key_bytes, value_bytes] = LoadFixed<RecordLengths>(head.data());
  const std::string_view body = Take(key_bytes + value_bytes);
  if (!status_.ok()) return false;
  record = {body.substr(0, key_bytes), body.substr(key_bytes)};
  return true;
}

std::string_view RunReader::Take(size_t bytes) {
  const auto take_unread = [this](size_t most) {
    const std::string_view taken = unread_.substr(0, most);
    unread_.remove_prefix(taken.size());
    return taken;
  };
  if (bytes <= unread_.size()) return take_unread(bytes);
  joined_ = take_unread(bytes);
  while (joined_.size() < bytes && status_.ok()) {
    if (next_block_ == run_.blocks_.size()) {
      status_ = {StatusCode::kCorruption, "a spilled run ends within a record"};
      break;
    }
    const SpillSpace::Block& block = run_.blocks_[next_block_++];
    status_ = run_.space_.Read(block, buffer_.data());
    unread_ = {buffer_.data(), block.bytes};
    joined_ += take_unread(bytes - joined_.size());
  }
  return joined_;
}

}  // namespace warmstone::tpch
