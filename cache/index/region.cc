#include "cache/index/region.h"

#include <algorithm>
#include <cassert>

#include "cache/format/layout.h"
#include "util/hash.h"

namespace warmstone {
namespace {

// An entry's two bytes: state, whether it is a row, size code.
constexpr int kStateShift = kSizeCodeBits + 1;
constexpr uint16_t kRowBit = 1 << kSizeCodeBits;

EntryState StateOf(uint16_t entry) { return static_cast<EntryState>(entry >> kStateShift); }
uint32_t SizeOf(uint16_t entry) { return SizeOfCode(entry & (kRowBit - 1)); }
EntryKind KindOf(uint16_t entry) {
  return (entry & kRowBit) != 0 ? EntryKind::kRow : EntryKind::kBlock;
}

// Adds a live entry to `counts`, or with a `sign` of -1 takes it off.
void CountEntry(uint16_t entry, Queue queue, int sign, LiveCounts& counts) {
  if (StateOf(entry) == kDead) return;
  // A tiny entry still uses up one of the region's entry numbers.
  const int64_t bytes =
      std::max(SizeOf(entry) + SummaryRecordBytes(KindOf(entry), queue), kRegionBytesPerEntry);
  counts.entries += sign;
  counts.bytes += sign * bytes;
  if (KindOf(entry) == EntryKind::kRow) counts.rows += sign;
  if (StateOf(entry) > kLiveUnread) counts.hot_bytes += sign * bytes;
}

}  // namespace

void Region::Recount(LiveCounts& counts) const {
  const MutexLock lock(mutex_);
  for (const uint16_t entry : entries_) CountEntry(entry, identity_.queue, +1, counts);
}

void Region::Open(const Identity& identity, std::unique_ptr<char[]> buffer) {
  const MutexLock lock(mutex_);
  assert(entries_.empty() && !slot_ && !buffer_);
  identity_ = identity;
  buffer_ = std::move(buffer);
}

void Region::Recover(const RegionFooter& footer, SlotAddress slot,
                     std::span<const SummaryRecord> records, std::span<const EntryState> states) {
  const MutexLock lock(mutex_);
  identity_ = {.stamp = footer.stamp, .sequence = footer.sequence, .queue = footer.queue};
  slot_ = slot;
  written_ = footer;
  entries_.reserve(records.size());
  LiveCounts added;
  for (size_t i = 0; i < records.size(); ++i) AddEntry(records[i], states[i], added);
  Book(added);
  ShrinkArrays();
  AccountArrays();
}

uint32_t Region::Clear() {
  const MutexLock lock(mutex_);
  LiveCounts removed;
  for (const uint16_t entry : entries_) CountEntry(entry, identity_.queue, -1, removed);
  Book(removed);
  assert(live_bytes() == 0 && hot_bytes() == 0);
  identity_ = {};
  slot_.reset();
  buffer_.reset();
  entries_ = std::vector<uint16_t>();
  for (auto* array : {&offsets_, &groups_, &fingerprints_, &blocks_before_}) {
    *array = std::vector<uint32_t>();
  }
  data_bytes_ = summary_bytes_ = written_data_bytes_ = charged_bytes_ = 0;
  written_ = {};
  AccountArrays();
  return static_cast<uint32_t>(-removed.entries);
}

std::optional<uint32_t> Region::Append(const NewEntry& entry) {
  const SummaryRecord record{.hash = entry.hash,
                             .size = EncodedSize(entry.stored),
                             .kind = entry.stored.key.kind,
                             .group = entry.group};
  const MutexLock lock(mutex_);
  const auto ordinal = static_cast<uint32_t>(entries_.size());
  const uint32_t back_bytes =
      kFooterBytes + summary_bytes_ + SummaryRecordBytes(record.kind, identity_.queue);
  if (ordinal == region_bytes_ / kRegionBytesPerEntry ||
      data_bytes_ + SizeOfCode(record.size) + back_bytes > region_bytes_) {
    return std::nullopt;
  }
  EncodeEntry(entry.stored, {identity_.stamp, data_bytes_}, &buffer_[data_bytes_]);
  EncodeSummaryRecord(record, identity_.queue, &buffer_[region_bytes_ - back_bytes]);
  LiveCounts added;
  AddEntry(record, entry.state, added);
  Book(added);
  AccountArrays();
  return ordinal;
}

std::optional<Fingerprint> Region::FingerprintAt(uint32_t ordinal) const {
  const MutexLock lock(mutex_);
  if (ordinal >= entries_.size()) return std::nullopt;
  return StoredFingerprint(ordinal);
}

std::optional<EntryLocation> Region::Locate(uint32_t ordinal, Fingerprint fingerprint,
                                            std::string* buffered) const {
  const MutexLock lock(mutex_);
  if (ordinal >= entries_.size()) return std::nullopt;
  const uint16_t entry = entries_[ordinal];
  if (StateOf(entry) == kDead || StoredFingerprint(ordinal) != fingerprint) return std::nullopt;
  uint32_t offset = offsets_[ordinal / kEntriesPerOffset];
  for (uint32_t i = ordinal - ordinal % kEntriesPerOffset; i < ordinal; ++i) {
    offset += SizeOf(entries_[i]);
  }
  if (buffer_ && buffered != nullptr) buffered->assign(&buffer_[offset], SizeOf(entry));
  return EntryLocation{.region = number_,
                       .ordinal = ordinal,
                       .place = {identity_.stamp, offset},
                       .size_bytes = SizeOf(entry),
                       .state = StateOf(entry),
                       .queue = identity_.queue,
                       .opened_at_bytes = identity_.opened_at_bytes,
                       .on_flash = buffer_ ? std::nullopt : slot_};
}

EntryState Region::State(uint32_t ordinal) const {
  const MutexLock lock(mutex_);
  return ordinal < entries_.size() ? StateOf(entries_[ordinal]) : kDead;
}

bool Region::Kill(uint32_t ordinal) {
  const MutexLock lock(mutex_);
  if (ordinal >= entries_.size() || StateOf(entries_[ordinal]) == kDead) return false;
  SetState(ordinal, kDead);
  return true;
}

bool Region::Kill(const EntryLocation& location) {
  const MutexLock lock(mutex_);
  if (!IsLive(location)) return false;
  SetState(location.ordinal, kDead);
  return true;
}

void Region::Credit(const EntryLocation& location) {
  const MutexLock lock(mutex_);
  if (!IsLive(location)) return;
  const EntryState state = StateOf(entries_[location.ordinal]);
  if (state < kLiveHottest) SetState(location.ordinal, state + 1);
}

void Region::KillAll(std::optional<EntryKind> kind) {
  const MutexLock lock(mutex_);
  for (uint32_t ordinal = 0; ordinal < entries_.size(); ++ordinal) {
    if (!kind || KindOf(entries_[ordinal]) == kind) SetState(ordinal, kDead);
  }
}

void Region::KillGroup(uint32_t group) {
  const MutexLock lock(mutex_);
  if (std::ranges::find(groups_, group) == groups_.end()) return;
  auto next_group = groups_.begin();
  for (uint32_t ordinal = 0; ordinal < entries_.size(); ++ordinal) {
    if (!HasGroup(KindOf(entries_[ordinal]), identity_.queue)) continue;
    if (*next_group++ == group) SetState(ordinal, kDead);
  }
}

void Region::AssignSlot(std::optional<SlotAddress> slot) {
  const MutexLock lock(mutex_);
  slot_ = slot;
  written_ = {};
  written_data_bytes_ = 0;
}

PendingWrite Region::PrepareWrite() {
  const MutexLock lock(mutex_);
  const uint32_t footer_offset = region_bytes_ - kFooterBytes;
  const uint32_t summary_offset = footer_offset - summary_bytes_;
  PendingWrite write;
  write.data_bytes = data_bytes_;
  write.entry_bytes = data_bytes_ + summary_bytes_ - charged_bytes_;
  write.footer = {.stamp = identity_.stamp,
                  .sequence = identity_.sequence,
                  .queue = identity_.queue,
                  .entry_count = static_cast<uint32_t>(entries_.size()),
                  .summary_bytes = summary_bytes_,
                  .summary_checksum = Hash64({&buffer_[summary_offset], summary_bytes_})};
  EncodeFooter(write.footer, slot_->slot, region_bytes_, &buffer_[footer_offset]);

  const auto add_pages = [&write](uint32_t from, uint32_t to) {
    const auto begin = static_cast<uint32_t>(RoundDownToPage(from));
    const auto end = static_cast<uint32_t>(RoundUpToPage(to));
    if (write.pages.empty() || write.pages.back().end < begin)
      write.pages.push_back({begin, begin});
    write.total_bytes += end - write.pages.back().end;
    write.pages.back().end = end;
  };
  add_pages(written_data_bytes_, data_bytes_);
  add_pages(summary_offset, footer_offset - written_.summary_bytes);
  add_pages(footer_offset, region_bytes_);
  return write;
}

void Region::FinishWrite(const PendingWrite& write) {
  const MutexLock lock(mutex_);
  written_ = write.footer;
  written_data_bytes_ = write.data_bytes;
  charged_bytes_ = write.data_bytes + write.footer.summary_bytes;
}

std::unique_ptr<char[]> Region::ReleaseBuffer() {
  const MutexLock lock(mutex_);
  ShrinkArrays();
  return std::move(buffer_);
}

RegionStates Region::WrittenStates() const {
  const MutexLock lock(mutex_);
  RegionStates states;
  states.stamp = identity_.stamp;
  states.packed.reserve(written_.entry_count / 4 + 1);
  for (uint32_t i = 0; i < written_.entry_count; ++i) states.Add(StateOf(entries_[i]));
  return states;
}

Fingerprint Region::StoredFingerprint(uint32_t ordinal) const {
  if (KindOf(entries_[ordinal]) == EntryKind::kRow) return Fingerprint::kRow;
  uint32_t block = blocks_before_[ordinal / kEntriesPerOffset];
  for (uint32_t i = ordinal - ordinal % kEntriesPerOffset; i < ordinal; ++i) {
    if (KindOf(entries_[i]) == EntryKind::kBlock) ++block;
  }
  return Fingerprint{fingerprints_[block]};
}

void Region::AddEntry(const SummaryRecord& record, EntryState state, LiveCounts& change) {
  if (entries_.size() == offsets_.size() * kEntriesPerOffset) offsets_.push_back(data_bytes_);
  if (HasGroup(record.kind, identity_.queue)) groups_.push_back(record.group);
  if (record.kind == EntryKind::kBlock) {
    blocks_before_.resize(offsets_.size(), static_cast<uint32_t>(fingerprints_.size()));
    fingerprints_.push_back(static_cast<uint32_t>(FingerprintOf(record.hash, record.kind)));
  }
  const int row_bit = record.kind == EntryKind::kRow ? kRowBit : 0;
  entries_.push_back(static_cast<uint16_t>(state << kStateShift | row_bit | record.size));
  CountEntry(entries_.back(), identity_.queue, +1, change);
  data_bytes_ += SizeOfCode(record.size);
  summary_bytes_ += SummaryRecordBytes(record.kind, identity_.queue);
}

void Region::SetState(uint32_t ordinal, EntryState state) {
  uint16_t& entry = entries_[ordinal];
  LiveCounts change;
  CountEntry(entry, identity_.queue, -1, change);
  entry = static_cast<uint16_t>((entry & ((1 << kStateShift) - 1)) | state << kStateShift);
  CountEntry(entry, identity_.queue, +1, change);
  Book(change);
}

void Region::Book(const LiveCounts& change) {
  hot_bytes_.store(static_cast<uint32_t>(hot_bytes() + change.hot_bytes),
                   std::memory_order_relaxed);
  if (change.entries == 0) return;  // Spares the totals, which all threads share.
  live_bytes_.store(static_cast<uint32_t>(live_bytes() + change.bytes), std::memory_order_relaxed);
  assert(hot_bytes() <= live_bytes());
  occupancy_.live_bytes += change.bytes;
  occupancy_.entries += change.entries;
  if (change.rows != 0) occupancy_.rows += change.rows;
}

bool Region::IsLive(const EntryLocation& location) const {
  return identity_.stamp == location.place.stamp && location.ordinal < entries_.size() &&
         StateOf(entries_[location.ordinal]) != kDead;
}

void Region::ShrinkArrays() {
  entries_.shrink_to_fit();
  for (auto* array : {&offsets_, &groups_, &fingerprints_, &blocks_before_}) array->shrink_to_fit();
}

// The slack of a growing array belongs to the write buffer, and goes with it.
void Region::AccountArrays() {
  const size_t words =
      offsets_.size() + groups_.size() + fingerprints_.size() + blocks_before_.size();
  const auto bytes =
      static_cast<uint32_t>(entries_.size() * sizeof(uint16_t) + words * sizeof(uint32_t));
  occupancy_.index_bytes += int64_t{bytes} - array_bytes_;
  array_bytes_ = bytes;
}

}  // namespace warmstone
