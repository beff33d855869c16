// A row shard's records in the index log. One lists the hashes that were erased, the pages that
// were freed, and then the pages that are new, each with the fingerprints of its live rows.
#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>

#include "cache/index/row_shard.h"

namespace warmstone {
namespace {

// A fingerprint, and below it the credit.
constexpr size_t kSavedRowBytes = 3;
static_assert(FingerprintTable::kMaxGroups << (FingerprintTable::kGroupBits + 1) <= 1 << 24);

void AppendSavedRow(std::string& rows, FingerprintTable::Entry entry) {
  const uint32_t saved = entry.fingerprint << 1 | (entry.value & 1);
  rows.append(reinterpret_cast<const char*>(&saved), kSavedRowBytes);
}

uint32_t SavedRowAt(std::string_view rows, size_t offset) {
  return LoadFixed<uint16_t>(&rows[offset]) | uint32_t{LoadFixed<uint8_t>(&rows[offset + 2])} << 16;
}

struct SavedPage {
  static SavedPage Take(ByteReader& record) {
    return {record.Varint(), record.Fixed<uint8_t>() + 1U,
            record.Bytes(Regions::kSavedLocationBytes), record.Sized()};
  }

  uint64_t page;
  uint32_t group_count;
  std::string_view location;
  std::string_view rows;
};

void AppendPage(std::string& record, uint32_t page, uint32_t group_count, Regions& regions,
                Location location, std::string_view rows) {
  AppendVarint(record, page);
  AppendFixed(record, static_cast<uint8_t>(group_count - 1));
  regions.AppendSaved(record, location);
  AppendSized(record, rows);
}

void AppendNumbers(std::string& record, const std::vector<uint32_t>& numbers) {
  AppendSized(record,
              {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(uint32_t)});
}

// The rows of one table, gathered from the newest record to the oldest.
class Gathering {
 public:
  explicit Gathering(uint32_t group_count) : group_count_(group_count) {}

  // Keeps those that none of the `erased` hashes, which only grow, would have taken. Returns how
  // many they are, by state.
  std::array<int64_t, 2> Add(const SavedPage& saved, std::span<const uint32_t> erased) {
    const uint32_t fingerprints = group_count_ << FingerprintTable::kGroupBits;
    if (!erased.empty()) is_erased_.resize(fingerprints);
    for (; erased_count_ < erased.size(); ++erased_count_) {
      is_erased_[FingerprintTable::FingerprintOf(erased[erased_count_], group_count_)] = true;
    }
    std::array<int64_t, 2> counts{};
    for (size_t offset = 0; offset + kSavedRowBytes <= saved.rows.size();
         offset += kSavedRowBytes) {
      const uint32_t row = SavedRowAt(saved.rows, offset);
      if (row >> 1 >= fingerprints || (erased_count_ > 0 && is_erased_[row >> 1])) continue;
      entries.push_back({row >> 1, static_cast<uint32_t>(saved.page << 1) | (row & 1)});
      ++counts[row & 1];
    }
    return counts;
  }

  std::vector<FingerprintTable::Entry> entries;

 private:
  const uint32_t group_count_;
  std::vector<bool> is_erased_;  // By fingerprint.
  size_t erased_count_ = 0;
};

}  // namespace

void RowShard::Encode(bool whole, std::string& record) {
  std::string pages;
  whole ? EncodeAllPages(pages) : EncodeUnsavedPages(pages);
  const std::vector<uint32_t> erased = std::exchange(erased_, {});
  const std::vector<uint32_t> freed_pages = std::exchange(freed_pages_, {});
  unsaved_rows_ = 0;
  for (const UnsavedPage& unsaved : unsaved_pages_) unsaved_rows_ += pages_[unsaved.page].count();
  if (!unsaved_pages_.empty()) BeginChange();  // They are for the next record.
  if (pages.empty() && (whole || (erased.empty() && freed_pages.empty()))) return;
  AppendNumbers(record, whole ? std::vector<uint32_t>() : erased);
  AppendNumbers(record, whole ? std::vector<uint32_t>() : freed_pages);
  record.append(pages);
}

void RowShard::EncodeAllPages(std::string& record) {
  unsaved_pages_ = std::vector<UnsavedPage>();
  for (const FingerprintTable& table : tables_) {
    // A counting sort by page.
    const std::vector<Entry> entries = table.Entries();
    std::vector<uint32_t> next(pages_.size() + 1);
    for (const Entry entry : entries) ++next[PageOf(entry.value) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<Entry> sorted(entries.size());
    for (const Entry entry : entries) sorted[next[PageOf(entry.value)]++] = entry;

    std::string rows;
    for (uint32_t page = 0, begin = 0; page < pages_.size(); begin = next[page++]) {
      const std::span of_page = std::span(sorted).subspan(begin, next[page] - begin);
      if (of_page.empty()) continue;
      if (regions_.IsOnFlash(pages_[page])) {
        rows.clear();
        for (const Entry entry : of_page) AppendSavedRow(rows, entry);
        AppendPage(record, page, table.group_count(), regions_, pages_[page], rows);
      } else {
        UnsavedPage& unsaved =
            unsaved_pages_.emplace_back(UnsavedPage{page, table.group_count(), {}});
        for (const Entry entry : of_page) unsaved.fingerprints.push_back(entry.fingerprint);
      }
    }
  }
}

void RowShard::EncodeUnsavedPages(std::string& record) {
  std::string rows;
  for (UnsavedPage& unsaved : std::exchange(unsaved_pages_, {})) {
    const FingerprintTable* const table = TableOf(unsaved.group_count);
    if (table == nullptr) continue;
    if (!regions_.IsOnFlash(pages_[unsaved.page])) {
      unsaved_pages_.push_back(std::move(unsaved));
      continue;
    }
    rows.clear();
    for (const uint32_t fingerprint : unsaved.fingerprints) {
      std::array<uint32_t, 8> values{};
      const std::span found = std::span(values).first(table->Find(fingerprint, values));
      const auto value = std::ranges::find(found, unsaved.page, PageOf);
      if (value != found.end()) AppendSavedRow(rows, {fingerprint, *value});
    }
    AppendPage(record, unsaved.page, unsaved.group_count, regions_, pages_[unsaved.page], rows);
  }
}

void RowShard::Restore(std::span<const ShardRecord> records) {
  std::vector<bool> is_settled;  // By page: a newer record has said what became of it.
  const auto settle = [&is_settled](uint64_t page) {
    if (page >= kMaxPages) return false;
    if (page >= is_settled.size()) is_settled.resize(page + 1024);
    const bool first = !is_settled[page];
    is_settled[page] = true;
    return first;
  };
  std::vector<uint32_t> erased = erased_;
  std::map<uint32_t, Gathering> gatherings;  // By the count of groups.
  for (const ShardRecord& record : records) {
    ByteReader reader(record.bytes);
    ByteReader hashes(reader.Sized());
    ByteReader freed_pages(reader.Sized());
    while (!reader.rest().empty()) {
      const SavedPage saved = SavedPage::Take(reader);
      if (!reader.ok() || !settle(saved.page)) continue;
      ByteReader saved_location(saved.location);
      const Location location = regions_.TakeSaved(saved_location);
      if (!location || saved.rows.size() > location.count() * kSavedRowBytes ||
          location.count() == 0) {
        List(freed_pages_, static_cast<uint32_t>(saved.page));
        continue;
      }
      const auto page = static_cast<uint32_t>(saved.page);
      if (page >= pages_.size()) pages_.resize(page + 1);
      pages_[page] = location;
      regions_.Hold(location);
      const auto [unread, hot] = gatherings.try_emplace(saved.group_count, saved.group_count)
                                     .first->second.Add(saved, erased);
      Count(ValueOf(page, kLiveUnread), unread);
      Count(ValueOf(page, kCreditedRow), hot);
    }
    while (!freed_pages.rest().empty()) settle(freed_pages.Fixed<uint32_t>());
    while (!hashes.rest().empty()) erased.push_back(hashes.Fixed<uint32_t>());
  }
  pages_ = std::vector(pages_);
  for (const auto& [group_count, gathering] : gatherings) {
    for (const Entry refused : tables_.emplace_back(group_count).Assign(gathering.entries)) {
      Count(refused.value, -1);
      WillChangeWholly();
    }
  }
}

}  // namespace warmstone
