#include "cache/index/region.h"

#include <algorithm>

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

// A tiny entry still uses up one of the region's entry numbers.
uint32_t FootprintOf(uint16_t entry, Queue queue) {
  return std::max(SizeOf(entry) + SummaryRecordBytes(KindOf(entry), queue), kRegionBytesPerEntry);
}

}  // namespace

Region::Identity Region::identity() const {
  const MutexLock lock(mutex_);
  return identity_;
}

std::optional<SlotAddress> Region::slot() const {
  const MutexLock lock(mutex_);
  return slot_;
}

void Region::Open(const Identity& identity, std::unique_ptr<char[]> buffer) {
  const MutexLock lock(mutex_);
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
  // SetState() for each entry would spend most of its time on the shared totals.
  uint32_t live_bytes = 0;
  uint32_t hot_bytes = 0;
  int64_t live_count = 0;
  int64_t row_count = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    AddDeadEntry(records[i]);
    if (states[i] == kDead) continue;
    uint16_t& entry = entries_.back();
    entry = static_cast<uint16_t>(entry | states[i] << kStateShift);
    live_bytes += FootprintOf(entry, identity_.queue);
    if (states[i] > kLiveUnread) hot_bytes += FootprintOf(entry, identity_.queue);
    ++live_count;
    if (KindOf(entry) == EntryKind::kRow) ++row_count;
  }
  live_bytes_ = live_bytes;
  hot_bytes_ = hot_bytes;
  occupancy_.live_bytes += live_bytes;
  occupancy_.entries += live_count;
  occupancy_.rows += row_count;
  ShrinkTables();
  AccountTables();
}

uint32_t Region::Clear() {
  const MutexLock lock(mutex_);
  uint32_t live_count = 0;
  for (uint32_t ordinal = 0; ordinal < entries_.size(); ++ordinal) {
    if (StateOf(entries_[ordinal]) == kDead) continue;
    SetState(ordinal, kDead);
    ++live_count;
  }
  identity_ = {};
  slot_.reset();
  buffer_.reset();
  entries_ = std::vector<uint16_t>();
  for (auto* table : {&offsets_, &groups_, &fingerprints_, &blocks_before_}) {
    *table = std::vector<uint32_t>();
  }
  data_bytes_ = summary_bytes_ = written_data_bytes_ = charged_bytes_ = 0;
  written_ = {};
  AccountTables();
  return live_count;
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
  AddDeadEntry(record);
  SetState(ordinal, entry.state);
  AccountTables();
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

EntryState Region::Kill(uint32_t ordinal) {
  const MutexLock lock(mutex_);
  if (ordinal >= entries_.size()) return kDead;
  const EntryState state = StateOf(entries_[ordinal]);
  SetState(ordinal, kDead);
  return state;
}

bool Region::Kill(const EntryLocation& location) {
  const MutexLock lock(mutex_);
  if (!IsLive(location)) return false;
  SetState(location.ordinal, kDead);
  return true;
}

bool Region::Credit(const EntryLocation& location) {
  const MutexLock lock(mutex_);
  if (!IsLive(location)) return false;
  const EntryState state = StateOf(entries_[location.ordinal]);
  if (state < kLiveHottest) SetState(location.ordinal, state + 1);
  return true;
}

void Region::KillIf(const std::function<bool(EntryKind kind, uint32_t group)>& doomed) {
  const MutexLock lock(mutex_);
  size_t groups_seen = 0;
  for (uint32_t ordinal = 0; ordinal < entries_.size(); ++ordinal) {
    const EntryKind kind = KindOf(entries_[ordinal]);
    const uint32_t group = HasGroup(kind, identity_.queue) ? groups_[groups_seen++] : 0;
    if (doomed(kind, group)) SetState(ordinal, kDead);
  }
}

void Region::KillGroup(uint32_t group) {
  Queue queue{};
  {
    const MutexLock lock(mutex_);
    if (std::find(groups_.begin(), groups_.end(), group) == groups_.end()) return;
    queue = identity_.queue;
  }
  KillIf([=](EntryKind kind, uint32_t its) { return HasGroup(kind, queue) && its == group; });
}

void Region::AssignSlot(std::optional<SlotAddress> slot) {
  const MutexLock lock(mutex_);
  slot_ = slot;
  written_ = {};
  written_data_bytes_ = 0;
}

bool Region::has_unwritten_entries() const {
  const MutexLock lock(mutex_);
  return written_.entry_count < entries_.size();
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

void Region::CopyOut(uint32_t offset, std::span<char> into) const {
  const MutexLock lock(mutex_);
  std::copy_n(&buffer_[offset], into.size(), into.data());
}

void Region::FinishWrite(const PendingWrite& write) {
  const MutexLock lock(mutex_);
  written_ = write.footer;
  written_data_bytes_ = write.data_bytes;
  charged_bytes_ = write.data_bytes + write.footer.summary_bytes;
}

std::unique_ptr<char[]> Region::ReleaseBuffer() {
  const MutexLock lock(mutex_);
  ShrinkTables();
  return std::move(buffer_);
}

RegionFooter Region::written_footer() const {
  const MutexLock lock(mutex_);
  return written_;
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

void Region::AddDeadEntry(const SummaryRecord& record) {
  if (entries_.size() % kEntriesPerOffset == 0) offsets_.push_back(data_bytes_);
  if (HasGroup(record.kind, identity_.queue)) groups_.push_back(record.group);
  if (record.kind == EntryKind::kBlock) {
    blocks_before_.resize(offsets_.size(), static_cast<uint32_t>(fingerprints_.size()));
    fingerprints_.push_back(static_cast<uint32_t>(FingerprintOf(record.hash, record.kind)));
  }
  entries_.push_back(record.size | (record.kind == EntryKind::kRow ? kRowBit : 0));
  data_bytes_ += SizeOfCode(record.size);
  summary_bytes_ += SummaryRecordBytes(record.kind, identity_.queue);
}

void Region::SetState(uint32_t ordinal, EntryState state) {
  uint16_t& entry = entries_[ordinal];
  const EntryState before = StateOf(entry);
  entry = static_cast<uint16_t>((entry & ((1 << kStateShift) - 1)) | state << kStateShift);

  const auto bytes = static_cast<int>(FootprintOf(entry, identity_.queue));
  const int hot_change = int{state > kLiveUnread} - int{before > kLiveUnread};
  const int live_change = int{state != kDead} - int{before != kDead};
  hot_bytes_.store(hot_bytes() + static_cast<uint32_t>(hot_change * bytes),
                   std::memory_order_relaxed);
  if (live_change == 0) return;
  live_bytes_.store(live_bytes() + static_cast<uint32_t>(live_change * bytes),
                    std::memory_order_relaxed);
  occupancy_.live_bytes += int64_t{live_change} * bytes;
  occupancy_.entries += live_change;
  if (KindOf(entry) == EntryKind::kRow) occupancy_.rows += live_change;
}

bool Region::IsLive(const EntryLocation& location) const {
  return identity_.stamp == location.place.stamp && location.ordinal < entries_.size() &&
         StateOf(entries_[location.ordinal]) != kDead;
}

void Region::ShrinkTables() {
  entries_.shrink_to_fit();
  for (auto* table : {&offsets_, &groups_, &fingerprints_, &blocks_before_}) table->shrink_to_fit();
}

// The slack of a growing table belongs to the write buffer, and goes with it.
void Region::AccountTables() {
  const size_t words =
      offsets_.size() + groups_.size() + fingerprints_.size() + blocks_before_.size();
  const auto bytes =
      static_cast<uint32_t>(entries_.size() * sizeof(uint16_t) + words * sizeof(uint32_t));
  occupancy_.index_bytes += int64_t{bytes} - table_bytes_;
  table_bytes_ = bytes;
}

}  // namespace warmstone
