#include "db/rocks/tickers.h"

#include <algorithm>
#include <array>
#include <string>

#include "util/counter.h"

namespace warmstone {
namespace {

constexpr std::array<uint32_t, 5> kKeptTickers = {
    rocksdb::BLOCK_CACHE_HIT, rocksdb::BLOCK_CACHE_INDEX_MISS, rocksdb::BLOCK_CACHE_FILTER_MISS,
    rocksdb::SECONDARY_CACHE_HITS, rocksdb::STALL_MICROS};

// Past the end for a ticker that is not kept.
size_t PlaceOfTicker(uint32_t ticker) {
  return std::ranges::find(kKeptTickers, ticker) - kKeptTickers.begin();
}

class StoreTickers final : public rocksdb::Statistics {
 public:
  StoreTickers() { set_stats_level(rocksdb::kExceptHistogramOrTimers); }

  const char* Name() const override { return "WarmstoneTickers"; }
  std::string ToString() const override { return "see `warmstone stats`"; }

  void recordTick(uint32_t ticker, uint64_t count) override {
    if (const size_t place = PlaceOfTicker(ticker); place < counts_.size()) {
      counts_[place].Add(count);
    }
  }
  uint64_t getTickerCount(uint32_t ticker) const override {
    const size_t place = PlaceOfTicker(ticker);
    return place < counts_.size() ? counts_[place].Sum() : 0;
  }
  // Counts run from the moment of opening.
  void setTickerCount(uint32_t /*ticker*/, uint64_t /*count*/) override {}
  uint64_t getAndResetTickerCount(uint32_t ticker) override { return getTickerCount(ticker); }

  bool HistEnabledForType(uint32_t /*histogram*/) const override { return false; }
  void recordInHistogram(uint32_t /*histogram*/, uint64_t /*value*/) override {}
  void histogramData(uint32_t /*histogram*/, rocksdb::HistogramData* data) const override {
    *data = {};
  }

 private:
  std::array<Counter, kKeptTickers.size()> counts_;
};

}  // namespace

std::shared_ptr<rocksdb::Statistics> NewStoreTickers() { return std::make_shared<StoreTickers>(); }

}  // namespace warmstone
