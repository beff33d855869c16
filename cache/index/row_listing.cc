// How a RowShard lists its rows.

#include <algorithm>

#include "cache/index/row_shard.h"

namespace warmstone {

std::vector<Match> RowShard::ListPages(std::vector<ListedRow>& open_rows) {
  const MutexLock lock(mutex_);
  for (const OpenPage& open : open_) {
    for (const OpenPage::Row& row : open.rows)
      open_rows.push_back({row.hash, row.state > kLiveUnread});
  }
  std::vector<Match> pages;
  for (uint32_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page]) continue;
    if (const std::optional<Sighting> item = regions_.Sight(pages_[page]))
      pages.push_back({.item = *item, .page = page});
  }
  return pages;
}

void RowShard::ListRowsOf(const Match& page, std::string_view body, std::vector<ListedRow>& rows) {
  const MutexLock lock(mutex_);
  if (page.page >= pages_.size() || !regions_.IsCurrent(page.item, pages_[page.page])) return;
  ByteReader reader(body);
  while (const std::optional<PageRow> row = TakeRow(reader)) {
    for (const FingerprintTable& table : tables_) {
      std::array<uint32_t, 4> room{};
      const auto values = std::span(room).first(table.Find(table.FingerprintOf(row->hash), room));
      const auto live = std::ranges::find(values, page.page, PageOf);
      if (live == values.end()) continue;
      rows.push_back({row->hash, StateOf(*live) > kLiveUnread});
      break;
    }
  }
}

}  // namespace warmstone
