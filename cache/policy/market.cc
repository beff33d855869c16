#include "cache/policy/market.h"

#include <algorithm>
#include <cmath>

namespace warmstone {
namespace {

// A rate remembers so many events, which gives it to within a tenth, and in a large cache more.
constexpr double kLeastRememberedEvents = 256;
constexpr double kEntriesPerRememberedEvent = 256;
// Where events are rare, it remembers as many misses as the cache has entries, or so many.
constexpr double kLeastRememberedMisses = 8192;

// Writing a byte again costs this much of a byte's worth.
constexpr double kCostOfCopy = 0.08;
// A tail whose entries all have credits costs much, and so makes blocks cool, but not without end.
constexpr double kLeastShareToGive = 1.0 / 64;

// A block on trial shows its worth far sooner than rows of as many bytes. So in a cache of blocks,
// a new row must be better by this much more.
constexpr double kFavourOfBlocks = 1;
// New rows are preferred to their blocks if they have this many times the reads for a byte.
constexpr double kLeadOfRows = 1.5;

// Once new rows are worth so many times those at the end of probation, reads come in bursts. Hits
// in probation then promise less than they seem to, and main is spared unless it is far colder.
constexpr double kBurstyRatio = 1.5;
constexpr double kBurstyFavourOfMain = 16;
// Bursts have lulls. So that holds while they fill this share of the time, over so many misses for
// each entry.
constexpr double kBurstyShare = 0.25;
constexpr double kBurstyMemory = 8;
constexpr uint8_t kBurstyProbationPercent = 10;
constexpr uint8_t kSteadyProbationPercent = 3;

// Between two halvings, a block that is just worth the price is read so often.
constexpr double kReadsPerCooling = 4;
// When the hot set has moved the price is nothing, and still the old blocks must cool.
constexpr double kLeastCoolingsPerPass = 4;

// What is evicted is cold, or dead, if a block of it would have had fewer reads in another pass.
constexpr double kReadsOfColdBlock = 0.5;
constexpr double kReadsOfDeadBlock = 1.0 / 64;
constexpr double kShareOnTrial = 0.25;
constexpr double kLeastTellingEvents = 8;
// Of warm blocks that are worth the price, at least this share goes on to prove it.
constexpr double kShareThatProves = 0.2;

}  // namespace

void Market::Rate::Add(double more_events, double more_exposure, const MarketReading& reading) {
  events += more_events;
  exposure += more_exposure * reading.misses;
  misses += reading.misses;
  const double excess = std::max(
      {events / std::max(kLeastRememberedEvents, reading.entries / kEntriesPerRememberedEvent),
       misses / std::max(kLeastRememberedMisses, reading.entries), 1.0});
  events /= excess;
  exposure /= excess;
  misses /= excess;
}

double Market::Update(const MarketReading& reading) {
  terms_.reads_per_row_hit = static_cast<float>(ReadsPerRowHit(reading));
  new_rows_.Add(reading.new_rows.reads * terms_.reads_per_row_hit, reading.new_rows.count, reading);
  // The benefit of the doubt, for two reads, goes to the rows.
  const double reads_of_new_row = (std::max(new_rows_.events, 0.0) + 2) / (new_rows_.exposure + 2) /
                                  (1 + kFavourOfBlocks * reading.share_of_blocks);
  const std::array costs = {CostOfEvicting(0, reading), CostOfEvicting(1, reading)};
  const bool bursts_now = !reading.has_unused_flash && new_rows_.events >= kLeastTellingEvents &&
                          reads_of_new_row > kBurstyRatio * costs[0] * reading.row_bytes;
  const double fading = std::exp(-reading.misses / (kBurstyMemory * (reading.entries + 1)));
  bursty_share_ = bursty_share_ * fading + (bursts_now ? 1 - fading : 0);
  const bool bursty = terms_.bursty = bursts_now || bursty_share_ > kBurstyShare;
  terms_.order = {costs[0] <= costs[1] * (bursty ? kBurstyFavourOfMain : 1),
                  bursty ? kBurstyProbationPercent : kSteadyProbationPercent};
  const double cost = costs[terms_.order.NextToEvict(reading.sizes) == Queue::kProbation ? 0 : 1];
  terms_.price = reading.has_unused_flash || std::isinf(cost) ? 0 : static_cast<float>(cost);
  terms_.reads_of_new_row = static_cast<float>(reads_of_new_row);
  terms_.blocks_suit = BlocksSuit(reading);
  terms_.heat_of_admitted_block = HeatToAdmitBlock(reading);
  return CoolBlocks(reading);
}

double Market::ReadsPerRowHit(const MarketReading& reading) {
  constexpr double kRememberedRows = 1024;
  leading_rows_ += reading.leading_rows;
  neighbour_rows_ += reading.neighbour_rows;
  const double excess = std::max((leading_rows_ + neighbour_rows_) / kRememberedRows, 1.0);
  leading_rows_ /= excess;
  neighbour_rows_ /= excess;
  return (leading_rows_ + 1) / (leading_rows_ + neighbour_rows_ + 1);
}

bool Market::BlocksSuit(const MarketReading& reading) {
  new_blocks_.Add(reading.new_blocks.reads, reading.new_blocks.count, reading);
  const double of_row = new_rows_.events / (new_rows_.exposure + 1);
  const double of_block = new_blocks_.events / (new_blocks_.exposure + 1);
  return new_blocks_.events >= kLeastTellingEvents &&
         of_row * reading.block_bytes < kLeadOfRows * of_block * reading.row_bytes;
}

// For each byte that it frees. Without a tail there is nothing to be had.
double Market::CostOfEvicting(size_t queue, const MarketReading& reading) {
  const QueueTail& tail = reading.tails[queue];
  if (tail.bytes <= 0) return HUGE_VAL;
  const double share = std::max(1 - tail.credited_bytes / tail.bytes, kLeastShareToGive);
  Rate& hits = tails_[queue];
  hits.Add(reading.tail_hits[queue], tail.bytes * share, reading);
  return (hits.events + 1) / (hits.exposure + 1) * (1 + kCostOfCopy * (1 - share) / share);
}

// Where all blocks are read alike, a few get hot by chance. That shows in how few go on from warm
// to proven. The opposite is a range that has just become hot, all of whose blocks prove
// themselves.
int Market::HeatToAdmitBlock(const MarketReading& reading) {
  auto& [unknown, warm, proven] = careers_;
  const double remembered = reading.shared_bytes / reading.block_bytes;
  const double excess = std::max((unknown + reading.careers.unknown) / remembered, 1.0);
  unknown = (unknown + reading.careers.unknown) / excess;
  warm = (warm + reading.careers.warm) / excess;
  proven = (proven + reading.careers.proven) / excess;
  const double lost_reads = terms_.price * reading.shared_bytes;
  if (proven >= std::max(unknown / 2, kLeastTellingEvents) && lost_reads < kReadsOfColdBlock)
    return 1;
  // A short process may read no block eight times. Its blocks are tried if nothing else is read.
  if (!reading.has_unused_flash) admitted_bytes_ += reading.admitted_bytes;
  if (terms_.price > 0 && lost_reads < kReadsOfDeadBlock &&
      admitted_bytes_ < kShareOnTrial * reading.shared_bytes)
    return 1;
  if (warm < kLeastTellingEvents || proven >= warm * kShareThatProves) return kHeatOfProvenBlock;
  return proven >= warm * kShareThatProves / 2 ? kHeatOfProvenBlock + 2 : kHeatOfProvenBlock + 4;
}

double Market::CoolBlocks(const MarketReading& reading) {
  const double by_price = reading.misses * terms_.price * reading.block_bytes / kReadsPerCooling;
  const double by_passing = reading.admitted_bytes / reading.shared_bytes * kLeastCoolingsPerPass;
  // Nothing has to go while there is room, so no heat has either.
  const double due = reading.has_unused_flash ? 0 : std::min(std::max(by_price, by_passing), 1.0);
  const double fading = std::exp2(-due);
  coolings_ = coolings_ * fading + by_passing;
  coolings_by_price_ = coolings_by_price_ * fading + by_price;
  if (reading.has_unused_flash) coolings_ = 0;
  const double ratio = coolings_ > 0 ? coolings_ / (coolings_by_price_ + coolings_ / kMaxHeat) : 0;
  terms_.heat_per_hit = static_cast<float>(std::max(ratio, 1.0));
  return due;
}

}  // namespace warmstone
