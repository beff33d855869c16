#include "db/blocks/read_stream.h"

#include <algorithm>

namespace warmstone {

template <typename Matches>
ReadStream* ReadStream::Find(const Matches& matches) {
  ReadStream* found = nullptr;
  for (ReadStream& stream : ThisThreadBuffers().streams) {
    if (matches(stream) && (found == nullptr || stream.last_used_ > found->last_used_)) {
      found = &stream;
    }
  }
  return found;
}

ReadStream& ReadStream::Start(const File& file, uint64_t offset, bool maintenance) {
  constexpr uint64_t kShortBytes = 64 * kKiB;
  constexpr uint64_t kShortBlocks = 4;
  // A long stream outlasts this many reads elsewhere, such as the Gets of a join.
  constexpr uint64_t kLongStreamPatience = 4096;

  ReadStream fresh;
  fresh.file_serial_ = file.serial;
  fresh.data_bytes_ = file.layout.data_bytes;
  fresh.short_bytes_ = std::max(kShortBytes, kShortBlocks * file.layout.mean_block_bytes);
  fresh.next_read_ = fresh.next_hint_ = fresh.end_ = offset;
  fresh.maintenance_ = maintenance;

  // A scan that has finished one file goes on at the start of the next, as long as it was.
  if (offset == 0 && !maintenance) {
    ReadStream* previous = Find([&](const ReadStream& stream) {
      return stream.scanned_to_end_ && stream.file_serial_ != file.serial;
    });
    if (previous != nullptr) {
      fresh.passed_bytes_ = previous->passed_bytes_;
      return *previous = std::move(fresh);
    }
  }
  const auto worth = [](const ReadStream& stream) {
    return stream.last_used_ + (stream.IsLong() ? kLongStreamPatience : 0);
  };
  return *std::ranges::min_element(ThisThreadBuffers().streams, {}, worth) = std::move(fresh);
}

ReadStream& ReadStream::ForRead(const File& file, uint64_t offset, size_t size, bool maintenance) {
  // RocksDB goes backward block by block. A larger read is that of a scan which starts again.
  const auto precedes = [&](const ReadStream& stream) {
    return size <= stream.short_bytes_ && offset < stream.last_read_ &&
           offset + size >= stream.last_read_ &&
           offset + size <= stream.last_read_ + file.padding_bytes;
  };
  ReadStream* stream = Find([&](const ReadStream& candidate) {
    return candidate.file_serial_ == file.serial && candidate.maintenance_ == maintenance &&
           ((offset >= candidate.next_read_ && offset <= candidate.end_) || precedes(candidate));
  });
  if (stream == nullptr) stream = &Start(file, offset, maintenance);
  // Small blocks share a page, so a padded read may get no further than the last.
  const bool padded = file.padding_bytes > 0;
  if (padded && offset == stream->last_read_ && size <= stream->last_read_bytes_) return *stream;

  const bool backward = precedes(*stream);
  if (backward != std::exchange(stream->backward_, backward)) stream->passed_bytes_ = 0;
  if (backward) stream->next_hint_ = stream->end_ = offset;
  uint64_t& now = ThisThreadBuffers().stream_clock;
  stream->announced_ = (file.takes_all_hints || stream->last_used_ == now) &&
                       offset + 1 >= stream->next_hint_ && offset < stream->hint_end_;
  stream->last_used_ = ++now;
  stream->last_read_ = offset;
  stream->last_read_bytes_ = size;
  stream->next_read_ = padded ? offset : offset + 1;
  stream->Reach(offset + size);
  return *stream;
}

ReadStream& ReadStream::ForHint(const File& file, uint64_t offset, size_t size) {
  ReadStream* stream = Find([&](const ReadStream& candidate) {
    return candidate.file_serial_ == file.serial && !candidate.maintenance_ &&
           offset >= candidate.next_hint_ && offset <= candidate.end_;
  });
  if (stream == nullptr) stream = &Start(file, offset, false);
  stream->last_used_ = ++ThisThreadBuffers().stream_clock;
  stream->next_hint_ = offset + 1;
  stream->hint_end_ = offset + size;
  stream->Reach(offset + size);
  return *stream;
}

void ReadStream::ForgetAll(const File& file) {
  for (ReadStream& stream : ThisThreadBuffers().streams) {
    if (stream.file_serial_ == file.serial) stream = {};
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

void ReadStream::TakeSpare(FileRead& read) const {
  if (spare_.Contains(read.offset)) {
    read.Take(spare_.View(read.offset, read.out.size()));
  } else if (spare_.Contains(read.end() - 1)) {
    const size_t left = spare_.offset - read.offset;
    spare_.bytes.copy(&read.out[left], read.out.size() - left);
    read.out = read.out.first(left);
  }
}

void ReadStream::FillAndKeepSpare(const FileWindow& window, const FileRead& read) {
  constexpr size_t kMaxSpareBytes = 128 * kKiB;
  window.CopyTo(read);
  spare_.offset = backward_ ? window.offset : read.end();
  spare_.bytes =
      window.View(spare_.offset, backward_ ? read.offset - window.offset : kMaxSpareBytes);
}

}  // namespace warmstone
