#include "cache/log/index_log.h"

#include <algorithm>
#include <cassert>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint32_t kMostChunkBytes = 256 * kKiB;
// After a record come its length, and its shard's number with whether it is whole.
constexpr size_t kTrailerBytes = 8;
constexpr uint32_t kSlotsPerSpare = 512;
constexpr int kReadAttempts = 3;

}  // namespace

IndexLog::IndexLog(Volume& volume, WriteBudget& budget, const Checkpoint& recovered)
    : volume_(volume),
      budget_(budget),
      last_chunk_(recovered.last_chunk),
      start_(recovered.log_start),
      written_end_(recovered.log_end),
      rows_start_(recovered.rows_start),
      spare_slots_(recovered.spare_slots) {
  std::erase_if(spare_slots_, [this](uint32_t slot) { return slot >= slot_count_; });
}

void IndexLog::Append(Shard& shard, const ShardRecord& record) {
  if (record.whole) shard.log_position = Shard::kNotLogged;
  if (record.bytes.empty() && !record.whole) return;
  if (!record.bytes.empty() && shard.log_position == Shard::kNotLogged) {
    needs_.push_back({end(), &shard});
    shard.log_position = end();
  }
  pending_.reserve(pending_.size() + record.bytes.size() + kTrailerBytes);  // All or nothing.
  pending_.append(record.bytes);
  AppendFixed(pending_, static_cast<uint32_t>(record.bytes.size()));
  AppendFixed(pending_, shard.number() << 1 | (record.whole ? 1U : 0U));
}

bool IndexLog::Write(bool all, const TakeSlot& take_slot) {
  while (pending_.size() >= (all ? 1 : kMostChunkBytes)) {
    if (!WriteChunk(take_slot)) return false;
  }
  if (all) pending_.shrink_to_fit();
  return true;
}

bool IndexLog::WriteChunk(const TakeSlot& take_slot) {
  if (!volume_.writable()) return false;
  if (next_offset_ == region_bytes_) {
    std::optional<uint32_t> slot = take_slot ? take_slot() : std::nullopt;
    if (!slot && spare_slots_.empty()) return false;
    pieces_.push_back({slot ? *slot : spare_slots_.back(), written_end_});
    if (!slot) spare_slots_.pop_back();
    next_offset_ = 0;
  }
  // A short write budget may have room for a small chunk only.
  uint32_t bytes = static_cast<uint32_t>(
      std::min<uint64_t>({RoundUpToPage(Chunk::kHeaderBytes + pending_.size()), kMostChunkBytes,
                          region_bytes_ - next_offset_}));
  while (!budget_.ReserveForMetadata(bytes)) {
    if (bytes == kPageBytes) return false;
    bytes = kPageBytes;
  }
  const std::string_view payload =
      std::string_view(pending_).substr(0, bytes - Chunk::kHeaderBytes);
  const std::string chunk = EncodeChunk({last_chunk_, payload});
  const ChunkLink link{pieces_.back().slot, next_offset_, bytes, Hash64(chunk)};
  const bool written = volume_.Write(volume_.layout().SlotOffset(link.slot) + link.offset, chunk);
  budget_.Settle(bytes);
  next_offset_ = written ? next_offset_ + bytes : region_bytes_;  // The spot may be bad.
  if (!written) return false;
  last_chunk_ = link;
  pieces_.back().end = written_end_ += payload.size();
  pending_.erase(0, payload.size());
  return true;
}

void IndexLog::TopUpSpareSlots(const TakeSlot& take_slot) {
  const size_t wanted = std::min<size_t>(slot_count_ / kSlotsPerSpare, Checkpoint::kMostSpareSlots);
  while (spare_slots_.size() < wanted && volume_.writable()) {
    const std::optional<uint32_t> slot = take_slot();
    if (!slot) return;
    spare_slots_.push_back(*slot);
  }
}

void IndexLog::Describe(Checkpoint& checkpoint) const {
  assert(pending_.empty());
  checkpoint.last_chunk = last_chunk_;
  checkpoint.log_end = written_end_;
  checkpoint.log_start = start_;
  checkpoint.rows_start = rows_start_;
  checkpoint.spare_slots = spare_slots_;
}

Shard* IndexLog::Oldest() {
  while (!needs_.empty() && needs_.front().position != needs_.front().shard->log_position) {
    needs_.pop_front();
  }
  return needs_.empty() ? nullptr : needs_.front().shard;
}

void IndexLog::VisitOldest(const std::function<bool(Shard&)>& visit) {
  for (size_t at = 0, count = needs_.size(); at < count; ++at) {
    const Need need = needs_[at];
    if (need.position == need.shard->log_position && !visit(*need.shard)) return;
  }
}

bool IndexLog::MustMoveOn(const Shard& oldest, uint64_t most_bytes) const {
  const auto first_needed = std::ranges::upper_bound(pieces_, oldest.log_position, {}, &Piece::end);
  return oldest.log_position < cut_off_before_ || end() - oldest.log_position > most_bytes ||
         pieces_.end() - first_needed > slot_count_ / 2;
}

void IndexLog::DropUnneeded() {
  const Shard* const oldest = Oldest();
  start_ = oldest != nullptr ? oldest->log_position : end();
}

std::vector<uint32_t> IndexLog::ReleaseSlotsBefore(uint64_t start) {
  std::vector<uint32_t> slots;
  for (; pieces_.size() > 1 && pieces_.front().end <= start; pieces_.pop_front()) {
    if (pieces_.front().slot < slot_count_) slots.push_back(pieces_.front().slot);
  }
  return slots;
}

void IndexLog::AdoptChunk(const ChunkLink& link, uint64_t end) {
  if (link.slot >= slot_count_) cut_off_before_ = std::max(cut_off_before_, end);
  if (pieces_.empty() && link.slot < slot_count_) next_offset_ = link.offset + link.bytes;
  if (pieces_.empty() || pieces_.front().slot != link.slot) pieces_.push_front({link.slot, end});
}

void IndexLog::AdoptShard(Shard& shard, uint64_t position) {
  needs_.push_back({position, &shard});
  shard.log_position = position;
}

void IndexLog::GiveUpBefore(uint64_t position) { start_ = std::max(start_, position); }

void IndexLog::SortShards() { std::ranges::sort(needs_, {}, &Need::position); }

std::vector<uint32_t> IndexLog::Slots() const {
  std::vector<uint32_t> slots = spare_slots_;
  for (const Piece& piece : pieces_) {
    if (piece.slot < slot_count_) slots.push_back(piece.slot);
  }
  return slots;
}

uint32_t IndexLogReader::ReadChunk(IndexLog& log, const Visit& visit) {
  const ChunkLink link = next_;
  const bool is_whole_pages = link.bytes > 0 && (link.bytes | link.offset) % kPageBytes == 0;
  if (has_read_all() || !is_whole_pages || link.bytes > kMostChunkBytes ||
      link.slot >= slot_count_ ||
      uint64_t{link.offset} + link.bytes > volume_.layout().region_bytes()) {
    return 0;
  }
  std::string bytes(link.bytes, '\0');
  // All that lies before it depends on this read.
  for (int attempt = 1; !volume_.Read(volume_.layout().SlotOffset(link.slot) + link.offset, bytes);
       ++attempt) {
    if (attempt == kReadAttempts) return 0;
  }
  const std::optional<Chunk> chunk = DecodeChunk(bytes, link);
  if (!chunk || unparsed_.size() + chunk->payload.size() > position_) return 0;
  log.AdoptChunk(link, position_ - unparsed_.size());
  next_ = chunk->previous;
  unparsed_.insert(0, chunk->payload);
  while (!has_read_all() && unparsed_.size() >= kTrailerBytes) {
    const size_t record_end = unparsed_.size() - kTrailerBytes;
    const auto length = LoadFixed<uint32_t>(&unparsed_[record_end]);
    const auto owner = LoadFixed<uint32_t>(&unparsed_[record_end + 4]);
    if (length > record_end) break;
    position_ -= length + kTrailerBytes;
    visit(owner >> 1, position_, {(owner & 1) != 0, unparsed_.substr(record_end - length, length)});
    unparsed_.resize(record_end - length);
  }
  return link.bytes;
}

}  // namespace warmstone
