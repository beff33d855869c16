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
constexpr double kCostOfCopy = 0.15;
// A tail with less than this to give counts as having so much. Or else a cache whose entries all
// have credits could never be outbid.
constexpr double kLeastShareToGive = 1.0 / 8;

// Once new rows are worth so many times the price, reads come in bursts. Hits in probation then
// promise less than they seem to, and main is spared unless it is far colder.
constexpr double kBurstyRatio = 1.5;
constexpr double kBurstyFavourOfMain = 3;
constexpr uint8_t kBurstyProbationPercent = 10;
constexpr uint8_t kSteadyProbationPercent = 3;

// Between two halvings, a block that is just worth the price is read so often.
constexpr double kReadsPerCooling = 4;
// When the hot set has moved the price is nothing, and still the old blocks must cool.
constexpr double kLeastCoolingsPerPass = 4;

// What is evicted is dead if a block of it would have had fewer reads than this in another pass.
constexpr double kReadsOfDeadBlock = 1.0 / 16;
constexpr double kLeastProvenBlocks = 8;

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
  new_rows_.Add(reading.new_row_reads, reading.new_rows, reading);
  // The benefit of the doubt, for two reads, goes to the rows.
  const double reads_of_new_row = (std::max(new_rows_.events, 0.0) + 2) / (new_rows_.exposure + 2);
  const bool bursty =
      new_rows_.exposure > 0 && reads_of_new_row > kBurstyRatio * terms_.price * reading.row_bytes;

  const std::array costs = {CostOfEvicting(0, reading), CostOfEvicting(1, reading)};
  terms_.order = {costs[0] <= costs[1] * (bursty ? kBurstyFavourOfMain : 1),
                  bursty ? kBurstyProbationPercent : kSteadyProbationPercent};
  const double cost = costs[terms_.order.NextToEvict(reading.sizes) == Queue::kProbation ? 0 : 1];
  terms_.price = reading.has_unused_flash || std::isinf(cost) ? 0 : static_cast<float>(cost);
  terms_.reads_of_new_row = static_cast<float>(reads_of_new_row);

  const double fitting_blocks = capacity_bytes_ / reading.block_bytes;
  new_blocks_ += reading.new_blocks;
  proven_blocks_ += reading.proven_blocks;
  const double excess = std::max(new_blocks_ / fitting_blocks, 1.0);
  new_blocks_ /= excess;
  proven_blocks_ /= excess;
  terms_.admits_new_blocks = proven_blocks_ >= std::max(new_blocks_ / 2, kLeastProvenBlocks) &&
                             terms_.price * capacity_bytes_ < kReadsOfDeadBlock;
  return CoolBlocks(reading);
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

double Market::CoolBlocks(const MarketReading& reading) {
  const double by_price = reading.misses * terms_.price * reading.block_bytes / kReadsPerCooling;
  const double by_passing = reading.admitted_bytes / capacity_bytes_ * kLeastCoolingsPerPass;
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
