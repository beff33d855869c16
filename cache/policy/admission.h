// What entries are worth, and so which misses get a flash write and which hits a credit. The engine
// and the advisor's model both ask here.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "cache/common/entry.h"
#include "cache/policy/heat_sketch.h"
#include "cache/policy/market.h"
#include "util/counter.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// What a cache holds at the moment.
struct CacheContents {
  uint64_t entries = 0;
  uint64_t rows = 0;
  uint64_t live_bytes = 0;
  uint64_t row_bytes = 0;
  bool index_binds = false;  // It, not flash, limits the cache.
};

// An entry that is on offer.
struct Candidate {
  EntryName name;
  uint64_t bytes = 0;
  const OfferOptions& options;
  bool has_unused_flash = false;
  bool has_garbage = false;  // Enough that new entries displace nothing for now.
};

// How an admitted entry starts.
struct Admittance {
  EntryFate fate;
  int worth = 0;  // Its heat for each typical entry's bytes.
};

// A hit, or a read that a cache above this one served.
struct CacheHit {
  EntryName name;
  uint64_t bytes = 0;
  Queue queue = Queue::kMain;
  Standing standing;
  bool in_tail = false;
  bool saved_read = true;
  std::optional<RowOfBlock> row;
};

// Sets each entry's reads against the price of its room. This is the one currency in which rows and
// blocks compete. Safe from many threads, but for Review().
class Appraiser {
 public:
  static constexpr uint64_t kMissesPerReview = 256;

  struct Limits {
    uint64_t capacity_bytes = 0;
    uint64_t max_entries = 0;  // Of rows, in the index. At least 1.
    uint64_t sketch_bytes = 0;
  };
  // What only the cache knows.
  struct Situation {
    CacheContents contents;
    QueueSizes sizes;
    std::array<QueueTail, 2> tails{};
    bool has_unused_flash = false;
  };

  Appraiser(Admission admission, const Limits& limits)
      : admission_(admission), limits_(limits), sketch_(limits.sketch_bytes) {}

  // Counts the read that the offer stands for. Nothing refuses the entry.
  std::optional<Admittance> Judge(const Candidate& candidate, const CacheContents& contents);
  void NoteAdmission(const EntryName& name, uint64_t bytes);
  // Returns the entry's new standing.
  Standing NoteHit(const CacheHit& hit, const CacheContents& contents);

  // For an entry that is not cached, or is about to go.
  int Heat(const EntryName& name) const { return sketch_.Find(name).heat; }
  void AddHeat(const EntryName& name, int reads) { sketch_.Add(name, reads); }
  // Its place outlives it as heat, so that the new value goes to flash when it is flushed.
  void NoteErasedRow(uint64_t hash);

  uint64_t misses() const { return misses_.load(std::memory_order_relaxed); }
  // Whether so many misses have come that the terms may be out of date.
  bool ReviewIsDue() const;
  // Brings the terms up to date. Returns the share of the cached blocks whose heat the cache is to
  // halve. One thread at a time.
  double Review(const Situation& situation);
  // The hits that a byte of room has been worth since opening: the price, summed over the misses.
  double rent() const { return rent_.load(std::memory_order_relaxed); }
  EvictionOrder order() const { return order_.load(std::memory_order_relaxed); }

  uint64_t memory_bytes() const { return sketch_.memory_bytes(); }

 private:
  // Events that many threads count, and Review() takes.
  class Tally {
   public:
    void Add(uint64_t count = 1) { counter_.Add(count); }
    double Take();

   private:
    Counter counter_;
    uint64_t taken_ = 0;
  };

  // Of one kind: the keys that the sketch was asked for, and those that it had as new.
  struct SecondReads {
    Tally sought;
    Tally found;
  };

  int NoteRowMiss(const EntryName& name);
  int NoteBlockMiss(const EntryName& name, uint64_t bytes);
  bool Wants(const Candidate& candidate, int heat, const CacheContents& contents) const;
  Standing NoteRowHit(const CacheHit& hit, const CacheContents& contents);
  Standing NoteBlockHit(const CacheHit& hit);
  void NoteSecondRead(EntryKind kind, const HeatSketch::Trace& trace);
  size_t AgeOfNew(EntryKind kind) const;
  Newcomers CountNewcomers(EntryKind kind);
  void CoolSketch(double share);
  // How many typical entries of its kind it displaces, and at least 1.
  int Weight(EntryKind kind, uint64_t bytes, const CacheContents& contents) const;
  // Up or down, so that the mean is right.
  int Round(double number, uint64_t seed) const;

  const Admission admission_;
  const Limits limits_;
  HeatSketch sketch_;

  // The clock. A miss costs a disk read, beside which one shared count is nothing.
  std::atomic<uint64_t> misses_ = 0;
  std::atomic<uint64_t> admitted_bytes_ = 0;
  std::atomic<uint32_t> block_bytes_ = 0;  // A moving mean of those on offer.
  std::array<SecondReads, 2> second_reads_;
  Tally unknown_blocks_, warm_blocks_, proven_blocks_;
  Tally leading_rows_, neighbour_rows_;
  std::array<Tally, 2> tail_hits_;

  // The market's terms, for all threads.
  std::atomic<float> price_ = MarketTerms().price;
  std::atomic<float> reads_of_new_row_ = MarketTerms().reads_of_new_row;
  std::atomic<float> reads_per_row_hit_ = MarketTerms().reads_per_row_hit;
  std::atomic<float> heat_per_hit_ = MarketTerms().heat_per_hit;
  std::atomic<int> heat_of_admitted_block_ = MarketTerms().heat_of_admitted_block;
  std::atomic<bool> bursty_ = MarketTerms().bursty;
  std::atomic<bool> blocks_suit_ = MarketTerms().blocks_suit;
  std::atomic<EvictionOrder> order_{};
  std::atomic<size_t> new_row_age_ = HeatSketch::kRowCells;
  std::atomic<double> rent_ = 0;
  std::atomic<uint64_t> reviewed_at_ = 0;

  // These are Review()'s.
  Market market_;
  size_t next_counted_bucket_ = 0;
  size_t next_cooled_bucket_ = 0;
  double buckets_to_cool_ = 0;
};

}  // namespace warmstone
