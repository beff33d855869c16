#include "db/blocks/read_stream.h"

#include <algorithm>
#include <array>
#include <utility>

#include "util/per_thread.h"

namespace warmstone {
namespace {

constexpr size_t kStreamsPerThread = 32;
constexpr uint64_t kShortBytes = 64 * kKiB;
constexpr uint64_t kShortBlocks = 4;
constexpr size_t kMaxSpareBytes = 128 * kKiB;
// A long stream outlasts this many reads elsewhere, such as the Gets of a join.
constexpr uint64_t kLongStreamPatience = 4096;

}  // namespace

struct ReadStream::Table {
  // The most recently used stream that matches, or null.
  template <typename Matches>
  ReadStream* Find(const Matches& matches) {
    ReadStream* found = nullptr;
    for (ReadStream& stream : streams) {
      if (matches(stream) && (found == nullptr || stream.last_used_ > found->last_used_)) {
        found = &stream;
      }
    }
    return found;
  }

  std::array<ReadStream, kStreamsPerThread> streams;
  uint64_t now = 0;
};

ReadStream::Table& ReadStream::ThisThread() { return OfThisThread<Table>(); }

ReadStream& ReadStream::Start(const TableFile& file, uint64_t offset, bool maintenance) {
  Table& table = ThisThread();
  ReadStream fresh;
  fresh.file_serial_ = file.serial();
  fresh.data_bytes_ = file.layout().data_bytes;
  fresh.short_bytes_ = std::max(kShortBytes, kShortBlocks * file.layout().mean_block_bytes);
  fresh.next_read_ = fresh.next_hint_ = fresh.end_ = offset;
  fresh.maintenance_ = maintenance;

  // A scan that has finished one file goes on at the start of the next, as long as it was.
  if (offset == 0 && !maintenance) {
    ReadStream* previous = table.Find([&](const ReadStream& stream) {
      return stream.scanned_to_end_ && stream.file_serial_ != file.serial();
    });
    if (previous != nullptr) {
      fresh.passed_bytes_ = previous->passed_bytes_;
      return *previous = std::move(fresh);
    }
  }
  const auto worth = [](const ReadStream& stream) {
    return stream.last_used_ + (stream.IsLong() ? kLongStreamPatience : 0);
  };
  return *std::min_element(table.streams.begin(), table.streams.end(),
                           [&](const auto& a, const auto& b) { return worth(a) < worth(b); }) =
             std::move(fresh);
}

ReadStream& ReadStream::ForRead(const TableFile& file, uint64_t offset, size_t size,
                                bool maintenance) {
  Table& table = ThisThread();
  ReadStream* stream = table.Find([&](const ReadStream& candidate) {
    return candidate.file_serial_ == file.serial() && candidate.maintenance_ == maintenance &&
           ((offset >= candidate.next_read_ && offset <= candidate.end_) ||
            offset + size == candidate.last_read_);
  });
  if (stream == nullptr) stream = &Start(file, offset, maintenance);
  const bool backward = offset + size == stream->last_read_;
  if (backward != std::exchange(stream->backward_, backward)) stream->passed_bytes_ = 0;
  if (backward) stream->next_hint_ = stream->end_ = offset;
  stream->announced_ = stream->last_used_ == table.now && offset + 1 >= stream->next_hint_ &&
                       offset < stream->hint_end_;
  stream->last_used_ = ++table.now;
  stream->last_read_ = offset;
  stream->last_read_bytes_ = size;
  stream->next_read_ = offset + 1;
  stream->Reach(offset + size);
  return *stream;
}

ReadStream& ReadStream::ForHint(const TableFile& file, uint64_t offset, size_t size) {
  Table& table = ThisThread();
  ReadStream* stream = table.Find([&](const ReadStream& candidate) {
    return candidate.file_serial_ == file.serial() && !candidate.maintenance_ &&
           offset >= candidate.next_hint_ && offset <= candidate.end_;
  });
  if (stream == nullptr) stream = &Start(file, offset, false);
  stream->last_used_ = ++table.now;
  stream->next_hint_ = offset + 1;
  stream->hint_end_ = offset + size;
  stream->Reach(offset + size);
  return *stream;
}

void ReadStream::ForgetAll(const TableFile& file) {
  for (ReadStream& stream : ThisThread().streams) {
    if (stream.file_serial_ == file.serial()) stream = {};
  }
}

void ReadStream::Reach(uint64_t end) {
  if (end > end_) passed_bytes_ += end - std::exchange(end_, end);
  scanned_to_end_ = !maintenance_ && !backward_ && end_ >= data_bytes_ && IsLong() &&
                    (hint_end_ > 0 || readahead_bytes_ > 0 || last_read_bytes_ > short_bytes_);
}

bool ReadStream::IsScan(ReadPurpose purpose) const {
  if (purpose == ReadPurpose::kGet || !IsLong()) return false;
  // Gets in key order are sequential too, but come without readahead.
  return purpose == ReadPurpose::kIteration || backward_ || announced_ ||
         last_read_bytes_ > short_bytes_ ||
         (readahead_bytes_ > 0 && last_read_bytes_ >= readahead_bytes_ / 2);
}

void ReadStream::TakeSpare(uint64_t& offset, std::span<char>& out) const {
  if (spare_.Contains(offset)) {
    const size_t taken = spare_.View(offset, out.size()).copy(out.data(), out.size());
    offset += taken;
    out = out.subspan(taken);
  } else if (spare_.Contains(offset + out.size() - 1)) {
    const size_t left = spare_.offset - offset;
    spare_.bytes.copy(&out[left], out.size() - left);
    out = out.first(left);
  }
}

void ReadStream::KeepSpare(const FileWindow& window, uint64_t begin, uint64_t end) {
  spare_.offset = backward_ ? window.offset : end;
  spare_.bytes = window.View(spare_.offset, backward_ ? begin - window.offset : kMaxSpareBytes);
}

}  // namespace warmstone
