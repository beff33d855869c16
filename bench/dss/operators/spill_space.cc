#include "bench/dss/operators/spill_space.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "bench/run/scratch_space.h"
#include "bench/run/step.h"
#include "util/errors.h"
#include "util/hash.h"
#include "warmstone/flash_options.h"

namespace warmstone::tpch {
namespace {

uint64_t InWholePages(uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

}  // namespace

SpillSpace::SpillSpace(SpillOptions options)
    : options_(std::move(options)),
      block_bytes_(std::clamp<uint64_t>(options_.work_memory / 16 / kPageBytes * kPageBytes,
                                        kPageBytes, kMiB)) {}

SpillStatistics SpillSpace::statistics() const {
  const MutexLock lock(mutex_);
  return statistics_;
}

void SpillSpace::CountPasses(int passes) {
  const MutexLock lock(mutex_);
  statistics_.passes = std::max(statistics_.passes, passes);
}

Result<SpillSpace::Block> SpillSpace::Write(char* buffer, size_t bytes) {
  WARMSTONE_ASSIGN_OR_RETURN(const uint64_t offset, Allocate());
  std::fill(buffer + bytes, buffer + InWholePages(bytes), '\0');
  WARMSTONE_RETURN_IF_ERROR(Transfer(IoKind::kWrite, offset, {buffer, InWholePages(bytes)}));
  return Block{offset, bytes, Hash64({buffer, bytes})};
}

Status SpillSpace::Read(const Block& block, char* buffer) {
  WARMSTONE_RETURN_IF_ERROR(
      Transfer(IoKind::kRead, block.offset, {buffer, InWholePages(block.bytes)}));
  if (Hash64({buffer, block.bytes}) == block.checksum) return {};
  return {StatusCode::kCorruption, Name() + " gave back other bytes than were written"};
}

void SpillSpace::Free(const Block& block) {
  const MutexLock lock(mutex_);
  free_offsets_.insert(block.offset);
}

Result<uint64_t> SpillSpace::Allocate() {
  const MutexLock lock(mutex_);
  if (file_.get() < 0) {
    file_ = OpenNamelessFile(options_.directory);
    if (const int error = errno; file_.get() < 0) return ErrnoStatus(Name(), error);
    if (options_.direct_io) fcntl(file_.get(), F_SETFL, O_DIRECT);
  }
  if (free_offsets_.empty()) return std::exchange(end_offset_, end_offset_ + block_bytes_);
  // The lowest, so that a run's blocks tend to follow each other.
  return free_offsets_.extract(free_offsets_.begin()).value();
}

Status SpillSpace::Transfer(IoKind kind, uint64_t offset, std::span<char> pages) {
  WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
  const auto real_io = [&] { return TransferAll(file_.get(), kind, offset, pages); };
  const TimePoint start = std::chrono::steady_clock::now();
  const int error = options_.model == nullptr
                        ? real_io()
                        : options_.model->Run({kind, 0, offset, pages.size()}, real_io);
  const Duration wait = std::chrono::steady_clock::now() - start;
  if (error != 0) return ErrnoStatus(Name(), error);

  const MutexLock lock(mutex_);
  statistics_.wait += wait;
  (kind == IoKind::kRead ? statistics_.bytes_read : statistics_.bytes_written) += pages.size();
  return {};
}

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
  for (Record record; reader.Next(record);) WARMSTONE_RETURN_IF_ERROR(sink(record));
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
