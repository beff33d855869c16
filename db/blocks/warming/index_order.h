// A KeyOrder for a host that cannot be asked: it goes by what the indexes of table files show.
#pragma once

#include <memory>
#include <string_view>

#include "db/blocks/warming/key_order.h"
#include "db/sst/table_index.h"

namespace warmstone {

// Null where TableIndex::Read() has none.
std::shared_ptr<const TableIndex> ReadTableIndex(const DiskFile& file, const TableLayout& layout);

// Bytewise, one way or the other. A comparator's name would not tell: programs have their own.
class IndexOrder final : public KeyOrder {
 public:
  explicit IndexOrder(bool descending) : descending_(descending) {}

  // Whether the separators are in this order. Those of a single block are in both.
  bool Fits(const TableIndex& index) const;
  // `index` must fit.
  BlockIndex Search(std::shared_ptr<const TableIndex> index) const;

  int Compare(std::string_view a, std::string_view b) const override {
    return descending_ ? b.compare(a) : a.compare(b);
  }
  BlockIndex ReadIndex(std::shared_ptr<TableFile> file) const override;

 private:
  bool descending_;
};

}  // namespace warmstone
