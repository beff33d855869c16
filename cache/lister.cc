#include "cache/lister.h"

#include <algorithm>
#include <string>

#include "cache/format/sealed_value.h"

namespace warmstone {

ShardListing Lister::List(uint32_t shard_number) const {
  ShardListing listing;
  Shard* const shard =
      shard_number < index_.shard_count() ? index_.Existing(shard_number) : nullptr;
  if (shard == nullptr) return listing;
  if (shard->kind() == EntryKind::kRow) {
    ListRows(static_cast<RowShard&>(*shard), listing.rows);
  } else {
    constexpr auto kOverheadBytes =
        static_cast<uint32_t>(StoredBytes(EntryKind::kBlock, kSealedValueOverheadBytes));
    listing.blocks = static_cast<BlockShard&>(*shard).ListBlocks(kOverheadBytes);
  }
  return listing;
}

void Lister::ListRows(RowShard& shard, std::vector<ListedRow>& rows) const {
  // Few enough that a lookup does not queue long behind them.
  constexpr size_t kPagesPerBatch = 16;
  const std::vector<Match> pages = shard.ListPages(rows);
  std::vector<std::string> bytes(kPagesPerBatch);
  for (size_t first = 0; first < pages.size(); first += kPagesPerBatch) {
    const auto batch =
        std::span(pages).subspan(first, std::min(kPagesPerBatch, pages.size() - first));
    std::vector<ReadRequest> reads;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (auto read = regions_.PrepareRead(batch[i].item, bytes[i])) reads.push_back(*read);
    }
    if (!reads.empty()) volume_.ReadBatch(reads);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (const std::optional<Item> page = regions_.Decode(batch[i].item, bytes[i]))
        shard.ListRowsOf(batch[i], page->body, rows);
    }
  }
}

bool Lister::HoldsRow(const EntryName& name) const {
  const Matches matches = index_.Find(name);
  std::string bytes;
  for (const Match& match : matches.all()) {
    if (!match.item.location) return true;  // An open page has the whole short hash.
    const std::optional<ReadRequest> read = regions_.PrepareRead(match.item, bytes);
    if (read && !volume_.Read(read->offset, read->into)) continue;
    ByteReader page(regions_.Decode(match.item, bytes).value_or(Item()).body);
    while (const std::optional<PageRow> row = TakeRow(page)) {
      if (row->hash == ShortHash(name.hash)) return true;
    }
  }
  return false;
}

}  // namespace warmstone
