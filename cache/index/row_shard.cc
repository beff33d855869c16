#include "cache/index/row_shard.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace warmstone {
namespace {

using enum WriteBuffers::Origin;

// Wherever it starts, a page then lies within eight sectors, which fill one page of memory. A read
// into two has to be scattered, and that makes it slower.
constexpr size_t kPageBodyBytes = kPageBytes - 512 - kItemHeaderBytes;
constexpr size_t kOpenPageStepBytes = 256;
constexpr size_t kMostTables = 3;
// A full shard then has a false match for one absent key in so many.
constexpr uint64_t kFingerprintsPerRow = 25;
// Larger rows can afford to have fewer.
constexpr uint64_t kLargestPlannedRowBytes = 256;

// The bytes of one row, as the regions count them.
uint32_t ShareOf(Location page) { return page.bytes() / std::max(page.count(), 1U); }

template <typename T>
void ReserveInSteps(std::vector<T>& vector, size_t more, size_t step) {
  if (vector.size() + more > vector.capacity()) vector.reserve(vector.size() + more + step);
}

template <typename T>
uint64_t BytesOf(const std::vector<T>& vector) {
  return vector.capacity() * sizeof(T);
}

}  // namespace

Uptake RowShard::Add(const EntryName& name, std::string_view sealed, Queue queue) {
  const MutexLock lock(mutex_);
  const Uptake uptake = Append({ShortHash(name.hash), sealed}, {queue, kLiveUnread}, kNew);
  Book();
  return uptake;
}

bool RowShard::Erase(const EntryName& name) {
  const uint32_t hash = ShortHash(name.hash);
  const MutexLock lock(mutex_);
  if (std::ranges::count(absent_, hash) > 0) return false;
  bool was_here = EraseOpen(hash);
  CancelDoubtsAround(name.hash);
  bool matched = false;
  for (FingerprintTable& table : tables_) {
    const uint32_t fingerprint = table.FingerprintOf(hash);
    for (uint32_t value = 0; table.Find(fingerprint, {&value, 1}) > 0;) {
      if (!std::exchange(matched, true)) List(erased_, hash);
      table.Erase({fingerprint, value});
      Count(value, -1);
      was_here |= !AddDoubt(name.hash, value, table.group_count());
    }
  }
  if (matched) NoteAbsent(hash);
  if (!loaded()) List(erased_, hash);
  Book();
  return was_here;
}

Matches RowShard::Find(const EntryName& name, std::string* open_row) {
  const uint32_t hash = ShortHash(name.hash);
  const MutexLock lock(mutex_);
  Matches matches;
  for (const Queue queue : {Queue::kProbation, Queue::kMain}) {
    const OpenPage& open = OpenPageOf(queue);
    const auto row = std::ranges::find(open.rows, hash, &OpenPage::Row::hash);
    if (row == open.rows.end()) continue;
    const size_t end = row + 1 == open.rows.end() ? open.bytes.size() : row[1].offset;
    if (open_row != nullptr) open_row->assign(&open.bytes[row->offset], end - row->offset);
    matches.found[matches.count++] = {.item = {.queue = queue},
                                      .entry_bytes = static_cast<uint32_t>(end - row->offset),
                                      .standing = {row->state}};
    break;
  }
  for (const FingerprintTable& table : tables_) {
    std::array<uint32_t, std::tuple_size_v<decltype(matches.found)>> values{};
    const std::span room = std::span(values).subspan(matches.count);
    for (const uint32_t value : room.first(table.Find(table.FingerprintOf(hash), room))) {
      const Location page = pages_[PageOf(value)];
      if (const std::optional<Sighting> item = regions_.Sight(page)) {
        matches.found[matches.count++] = {*item, PageOf(value), ShareOf(page), {StateOf(value)}};
      }
    }
  }
  return matches;
}

void RowShard::Credit(const EntryName& name, const Match& match, Standing /*standing*/) {
  const uint32_t hash = ShortHash(name.hash);
  const MutexLock lock(mutex_);
  if (!match.item.location) {
    auto& rows = OpenPageOf(match.item.queue).rows;
    const auto row = std::ranges::find(rows, hash, &OpenPage::Row::hash);
    if (row != rows.end()) row->state = kCreditedRow;
    return;
  }
  if (match.page >= pages_.size() || !regions_.IsCurrent(match.item, pages_[match.page])) return;
  for (FingerprintTable& table : tables_) {
    if (!table.SetLowestBit({table.FingerprintOf(hash), ValueOf(match.page, kLiveUnread)}))
      continue;
    regions_.AddLive(pages_[match.page], 0, ShareOf(pages_[match.page]));
    has_unsaved_credits_ = true;
  }
}

bool RowShard::Drop(const EntryName& /*name*/, const Match& match, bool with_region) {
  const MutexLock lock(mutex_);
  if (match.page >= pages_.size() || !regions_.IsCurrent(match.item, pages_[match.page])) {
    return false;
  }
  if (with_region) regions_.Of(pages_[match.page]).lost = true;
  DropPages([&](uint32_t page) { return page == match.page; });
  return true;
}

void RowShard::Evict(const Item& item, Location location, Reinsertion& reinsertion) {
  const MutexLock lock(mutex_);
  const auto page = static_cast<uint32_t>(item.id);
  if (item.id >= pages_.size() || !pages_[page] || pages_[page].address() != location.address()) {
    return;
  }
  // The page goes before any row is written again, which may need memory or the page's number.
  std::array<std::pair<PageRow, EntryState>, Location::kMaxCount> live;
  size_t live_count = 0;
  List(freed_pages_, page);
  ByteReader rows(item.body);
  for (std::optional<PageRow> row; live_count < live.size() && (row = TakeRow(rows));) {
    if (const EntryState state = Take(row->hash, page); state != kDead)
      live[live_count++] = {*row, state};
  }
  const uint32_t share_bytes = ShareOf(pages_[page]);
  FreePage(page);
  for (const auto& [row, state] : std::span(live).first(live_count)) {
    const std::optional<EntryFate> fate = reinsertion.FateOf(kind(), {state}, share_bytes);
    ++(fate && Append(row, *fate, kCopy) == Uptake::kTaken ? reinsertion.reinserted
                                                           : reinsertion.evicted);
  }
  Book();
}

// Takes a row off the tables, and returns the state that it had.
EntryState RowShard::Take(uint32_t hash, uint32_t page) {
  for (FingerprintTable& table : tables_) {
    for (const EntryState state : {kLiveUnread, kCreditedRow}) {
      if (!table.Erase({table.FingerprintOf(hash), ValueOf(page, state)})) continue;
      Count(ValueOf(page, state), -1);
      return state;
    }
  }
  return kDead;
}

uint64_t RowShard::DropLost() {
  const MutexLock lock(mutex_);
  return DropPages([this](uint32_t page)
                       REQUIRES(mutex_) { return regions_.Of(pages_[page]).lost.load(); });
}

bool RowShard::ClosePages() {
  const MutexLock lock(mutex_);
  has_open_pages_ = false;
  const bool closed = Close(Queue::kProbation, kNew) == Uptake::kTaken &&
                      Close(Queue::kMain, kNew) == Uptake::kTaken;
  if (!closed) commons_.with_open_pages.AddOnce(*this, has_open_pages_);
  Book();
  return closed;
}

uint64_t RowShard::Trim() {
  constexpr size_t kTrimsPerPass = 16;
  const MutexLock lock(mutex_);
  if (tables_.empty()) return 0;
  WillChangeWholly();
  const size_t first = next_trimmed_page_ < pages_.size() ? next_trimmed_page_ : 0;
  const size_t end = std::min(first + pages_.size() / kTrimsPerPass + 1, pages_.size());
  next_trimmed_page_ = static_cast<uint32_t>(end);
  std::vector<bool> has_rows(end - first);
  uint64_t count = 0;
  for (FingerprintTable& table : tables_) {
    std::vector<Entry> kept;
    std::vector<uint32_t> trimmed;
    for (Entry entry : table.Entries()) {
      if (const uint32_t page = PageOf(entry.value); page >= first && page < end) {
        trimmed.push_back(entry.value);
        if (StateOf(entry.value) == kLiveUnread) continue;
        entry.value = ValueOf(page, kLiveUnread);
        has_rows[page - first] = true;
      }
      kept.push_back(entry);
    }
    count += table.size() - kept.size();
    table.Assign(kept);
    for (const uint32_t value : trimmed) {
      Count(value, -1);
      if (StateOf(value) != kLiveUnread) Count(ValueOf(PageOf(value), kLiveUnread), +1);
    }
  }
  for (size_t page = first; page < end; ++page) {
    if (pages_[page] && !has_rows[page - first]) FreePage(static_cast<uint32_t>(page));
  }
  Book();
  return count;
}

void RowShard::Clear() {
  const MutexLock lock(mutex_);
  WillChangeWholly();
  open_ = {};
  DropPages([](uint32_t /*page*/) { return true; });
  pages_ = std::vector<Location>();
  Book();
}

Uptake RowShard::Append(const PageRow& row, EntryFate fate, WriteBuffers::Origin origin) {
  for (const OpenPage& open : open_) {
    if (std::ranges::count(open.rows, row.hash, &OpenPage::Row::hash) > 0) return Uptake::kTaken;
  }
  std::string bytes;
  AppendRow(bytes, row);
  OpenPage& open = OpenPageOf(fate.queue);
  if (open.bytes.size() + bytes.size() > kPageBodyBytes ||
      open.rows.size() == Location::kMaxCount) {
    if (const Uptake uptake = Close(fate.queue, origin); uptake != Uptake::kTaken) return uptake;
  }
  commons_.with_open_pages.AddOnce(*this, has_open_pages_);
  ReserveInSteps(open.bytes, bytes.size(), kOpenPageStepBytes);
  ReserveInSteps(open.rows, 1, 7);
  std::erase(absent_, row.hash);
  open.rows.push_back({row.hash, static_cast<uint16_t>(open.bytes.size()), fate.state});
  open.bytes.insert(open.bytes.end(), bytes.begin(), bytes.end());
  if (bytes.size() <= kPageBodyBytes / 2) return Uptake::kTaken;

  // Another like it would not fit.
  const Uptake uptake = Close(fate.queue, origin);
  if (uptake != Uptake::kTaken) EraseOpen(row.hash);
  return uptake;
}

Uptake RowShard::Close(Queue queue, WriteBuffers::Origin origin) {
  OpenPage& open = OpenPageOf(queue);
  if (open.rows.empty()) return Uptake::kTaken;
  const auto page = static_cast<uint32_t>(
      std::ranges::find_if(pages_, [](Location held) { return !held; }) - pages_.begin());
  if (page == kMaxPages) return Uptake::kNoRoom;
  if (page == pages_.size()) {
    ReserveInSteps(pages_, 1, 15);
    pages_.emplace_back();
  }
  FingerprintTable& table = TableForNewPage(open);
  UnsavedPage unsaved{page, table.group_count(), {}};
  for (const OpenPage::Row& row : open.rows)
    unsaved.fingerprints.push_back(table.FingerprintOf(row.hash));
  const bool listed = BeginChange();
  if (listed) ReserveInSteps(unsaved_pages_, 1, 3);

  Location location;
  const Item item{kind(), number(), page, {open.bytes.data(), open.bytes.size()}};
  const Uptake uptake = commons_.buffers.Append(queue, item, origin, location);
  if (uptake != Uptake::kTaken) return uptake;
  const OpenPage closed = std::exchange(open, {});
  pages_[page] = location.WithCount(static_cast<uint32_t>(closed.rows.size()));
  if (listed) {
    unsaved_rows_ += pages_[page].count();
    unsaved_pages_.push_back(std::move(unsaved));
  }
  for (const OpenPage::Row& row : closed.rows) {
    const uint32_t value = ValueOf(page, row.state);
    if (table.Insert({table.FingerprintOf(row.hash), value})) Count(value, +1);
  }
  return Uptake::kTaken;
}

bool RowShard::EraseOpen(uint32_t hash) {
  for (OpenPage& open : open_) {
    auto row = std::ranges::find(open.rows, hash, &OpenPage::Row::hash);
    if (row == open.rows.end()) continue;
    const uint16_t begin = row->offset;
    row = open.rows.erase(row);
    const ptrdiff_t end = row == open.rows.end() ? std::ssize(open.bytes) : row->offset;
    open.bytes.erase(open.bytes.begin() + begin, open.bytes.begin() + end);
    for (; row != open.rows.end(); ++row)
      row->offset = static_cast<uint16_t>(row->offset - (end - begin));
    if (open.rows.empty()) open = {};
    return true;
  }
  return false;
}

// Fingerprints cannot be lengthened afterwards. So they are made for a shard that is full of rows
// like the present ones, and when those change much, new pages go to another table.
FingerprintTable& RowShard::TableForNewPage(const OpenPage& open) {
  std::erase_if(tables_, [](const FingerprintTable& table) { return table.size() == 0; });
  uint64_t rows = open.rows.size();
  for (const FingerprintTable& table : tables_) rows += table.size();
  const uint64_t row_bytes =
      std::min((live_bytes_ + open.bytes.size()) / rows + 1, kLargestPlannedRowBytes);
  const uint64_t planned_rows = std::max(commons_.row_shard_bytes / row_bytes, rows);
  const auto wanted = static_cast<uint32_t>(
      std::clamp<uint64_t>(planned_rows * kFingerprintsPerRow >> FingerprintTable::kGroupBits, 1,
                           FingerprintTable::kMaxGroups));
  if (!tables_.empty()) {
    const uint32_t present = tables_.back().group_count();
    const bool suits = wanted <= present * 5 / 4 && wanted >= present / 2;
    if (suits || tables_.size() >= kMostTables) return tables_.back();
  }
  if (FingerprintTable* const earlier = TableOf(wanted)) {
    std::swap(*earlier, tables_.back());
    return tables_.back();
  }
  return tables_.emplace_back(wanted);
}

FingerprintTable* RowShard::TableOf(uint32_t group_count) {
  const auto table = std::ranges::find(tables_, group_count, &FingerprintTable::group_count);
  return table != tables_.end() ? &*table : nullptr;
}

void RowShard::Count(uint32_t value, int64_t rows) {
  const Location page = pages_[PageOf(value)];
  const int64_t bytes = rows * ShareOf(page);
  regions_.AddLive(page, bytes, StateOf(value) > kLiveUnread ? bytes : 0);
  live_bytes_ += static_cast<uint64_t>(bytes);
}

// It has no rows in the tables, and is listed as freed.
void RowShard::FreePage(uint32_t page) {
  regions_.Release(std::exchange(pages_[page], {}));
  std::erase_if(doubts_, [page](const Doubt& doubt) { return doubt.page == page; });
  std::erase_if(unsaved_pages_,
                [page](const UnsavedPage& unsaved) { return unsaved.page == page; });
}

// For pages whose rows cannot be read, and so have to be sought in all of the tables.
uint64_t RowShard::DropPages(const std::function<bool(uint32_t page)>& doomed) {
  std::vector<uint32_t> pages;
  std::vector<bool> is_doomed(pages_.size());
  for (uint32_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page] || !doomed(page)) continue;
    pages.push_back(page);
    is_doomed[page] = true;
  }
  if (pages.empty()) return 0;
  for (const uint32_t page : pages) List(freed_pages_, page);
  uint64_t count = 0;
  for (FingerprintTable& table : tables_) {
    std::vector<Entry> entries = table.Entries();
    const auto kept_end = std::partition(entries.begin(), entries.end(), [&](Entry entry) {
      return !is_doomed[PageOf(entry.value)];
    });
    const std::span dropped(kept_end, entries.end());
    table.Assign({entries.begin(), kept_end});
    for (const Entry entry : dropped) Count(entry.value, -1);
    count += dropped.size();
  }
  for (const uint32_t page : pages) FreePage(page);
  Book();
  return count;
}

void RowShard::List(std::vector<uint32_t>& changes, uint32_t change) {
  if (BeginChange()) changes.push_back(change);
}

// As WillChange(). The lists go once a whole record is to take their place.
bool RowShard::BeginChange() {
  if (WillChange(erased_.size() + freed_pages_.size() + unsaved_rows_)) return true;
  erased_ = std::vector<uint32_t>();
  freed_pages_ = std::vector<uint32_t>();
  unsaved_pages_ = std::vector<UnsavedPage>();
  unsaved_rows_ = 0;
  return false;
}

ShardUsage<uint64_t> RowShard::Measure() const {
  ShardUsage<uint64_t> usage{
      .live_bytes = live_bytes_,
      .index_bytes = sizeof *this + BytesOf(pages_) + BytesOf(tables_) + BytesOf(absent_),
      .buffer_bytes = BytesOf(erased_) + BytesOf(freed_pages_) + BytesOf(unsaved_pages_) +
                      unsaved_rows_ * sizeof(uint32_t) + BytesOf(doubts_),
      .doubts = doubts_.size()};
  for (const OpenPage& open : open_) {
    usage.buffered_entries += open.rows.size();
    usage.live_bytes += open.bytes.size();
    usage.buffer_bytes += BytesOf(open.bytes) + BytesOf(open.rows);
  }
  usage.entries = usage.buffered_entries;
  for (const FingerprintTable& table : tables_) {
    usage.entries += table.size();
    usage.index_bytes += table.memory_bytes();
  }
  return usage;
}

}  // namespace warmstone
