// Measures what room on flash is worth. docs/internals/admission.md has the reasons.
#pragma once

#include <array>
#include <cstdint>

#include "cache/policy/eviction.h"

namespace warmstone {

// How far blocks have come that flash lacked.
struct BlockCareers {
  double unknown = 0;  // Missed with no heat.
  double warm = 0;     // Reached kHeatOfCreditedBlock while not cached.
  double proven = 0;   // Reached kHeatOfProvenBlock.
};

// The keys of one kind that the sketch has as read once, and their second reads.
struct Newcomers {
  double count = 0;
  double reads = 0;
};

// What a cache has seen since the last reading, and how it stands now. Time is counted in misses.
struct MarketReading {
  double misses = 0;
  double admitted_bytes = 0;
  Newcomers new_rows;
  Newcomers new_blocks;
  // Rows that were admitted after a disk read of their own, and those that came along as their
  // neighbours.
  double leading_rows = 0;
  double neighbour_rows = 0;
  BlockCareers careers;
  // Of probation and of main: the tails, and the hits there on entries without a credit.
  std::array<QueueTail, 2> tails{};
  std::array<double, 2> tail_hits{};

  QueueSizes sizes;
  bool has_unused_flash = false;
  double shared_bytes = 0;  // What probation and main have, or would have once flash is full.
  double entries = 0;
  double share_of_blocks = 0;  // Of the bytes that are cached.
  double row_bytes = 0;        // These two are of a typical one.
  double block_bytes = 0;
};

// The terms on which entries come and go.
struct MarketTerms {
  // The reads that a byte of the next victim would still have had, for each miss.
  float price = 0;
  // The same for a row that has been read once. It is huge until that is known.
  float reads_of_new_row = 1;
  // The disk reads that a hit on a row saves. Neighbours that are read together share one.
  float reads_per_row_hit = 1;
  // The heat of one hit on a typical block. It is above 1 while blocks cool faster than the price
  // asks.
  float heat_per_hit = 1;
  int heat_of_admitted_block = kHeatOfProvenBlock;
  // Rows are mostly read again soon after their first read.
  bool bursty = false;
  // Missed blocks are read about as often for their bytes as missed rows, and one disk read brings
  // a whole one.
  bool blocks_suit = false;
  EvictionOrder order;
};

// Not thread-safe.
class Market {
 public:
  // Returns the share of all blocks whose heat is now due to be halved.
  double Update(const MarketReading& reading);
  const MarketTerms& terms() const { return terms_; }

 private:
  // How often something happens, of late.
  struct Rate {
    void Add(double more_events, double more_exposure, const MarketReading& reading);

    double events = 0;
    double exposure = 0;
    double misses = 0;
  };

  double ReadsPerRowHit(const MarketReading& reading);
  bool BlocksSuit(const MarketReading& reading);
  double CostOfEvicting(size_t queue, const MarketReading& reading);
  int HeatToAdmitBlock(const MarketReading& reading);
  double CoolBlocks(const MarketReading& reading);

  MarketTerms terms_;
  Rate new_rows_;
  Rate new_blocks_;
  std::array<Rate, 2> tails_;
  BlockCareers careers_;
  double leading_rows_ = 0;
  double neighbour_rows_ = 0;
  double admitted_bytes_ = 0;  // Since opening, to flash that was full.
  double bursty_share_ = 0;
  // Recent halvings, and the part of them that the price asked for.
  double coolings_ = 0;
  double coolings_by_price_ = 0;
};

}  // namespace warmstone
