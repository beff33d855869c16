#include "cache/policy/admission.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

// A write wears the flash, so a new row has to beat the price by this much.
constexpr double kMarginOfNewRow = 1.1;
// An entry of this weight gets no benefit of the doubt.
constexpr int kHeavy = 4;
// What a caller's own judgement counts for, when the write budget is short.
constexpr int kWorthWithoutAdmission = 2;

// A row is new for as long as it would last in a probation of this share of the entries.
constexpr double kNewShareOfEntries = 0.1;

constexpr uint32_t kAssumedBlockBytes = 4096;
constexpr size_t kCountedBucketsPerReview = 64;
constexpr double kMostCooledBucketsPerReview = 1 << 16;

uint64_t MeanRowBytes(const CacheContents& contents) {
  return contents.rows > 0 ? std::max<uint64_t>(contents.row_bytes / contents.rows, 1) : 0;
}

// The reads that this one stands for, as evidence for the block. Another read of the same row is
// none: the row alone would serve it in far less room. The marks are wiped when half of the rows
// have one, and until then each new row stands for the repeats that even use would have brought.
double ReadsOfNewRow(const RowOfBlock& row, uint32_t& marks) {
  constexpr double kMarks = 32;
  const uint32_t mark = uint32_t{1} << (row.hash % 32);
  if ((marks & mark) != 0) return 0;
  const double reachable = kMarks * -std::expm1(-std::max<double>(row.rows_per_block, 2) / kMarks);
  const int count = std::popcount(marks);
  marks = count + 1 >= reachable / 2 ? mark : marks | mark;
  return reachable / std::max(reachable - count, reachable / 2);
}

}  // namespace

double Appraiser::Tally::Take() {
  const uint64_t sum = counter_.Sum();
  return static_cast<double>(sum - std::exchange(taken_, sum));
}

std::optional<Admittance> Appraiser::Judge(const Candidate& candidate,
                                           const CacheContents& contents) {
  const auto& [name, bytes, options, has_unused_flash, has_garbage] = candidate;
  const bool block = name.kind == EntryKind::kBlock;
  if (block && options.priority == Priority::kKeep) {
    return Admittance{{Queue::kKeep, options.warming ? kCreditedBlock : kLiveUnread}, kMaxHeat};
  }
  if (block) {
    const uint64_t mean = block_bytes_.load(kRelaxed);  // A race loses a size.
    block_bytes_.store(static_cast<uint32_t>(mean == 0 ? bytes : (mean * 63 + bytes) / 64),
                       kRelaxed);
  }
  int heat = 0;
  if (options.neighbour) {
    heat = options.inherited_heat;
  } else if (options.skip_admission || options.inherited_heat > 0) {
    heat = sketch_.Add(name, options.inherited_heat).heat + options.inherited_heat;
  } else {
    misses_.fetch_add(1, kRelaxed);
    heat = block ? NoteBlockMiss(name, bytes) : NoteRowMiss(name);
  }
  if (options.warming) heat = std::max(heat, kHeatOfCreditedBlock);
  heat = std::min(heat, kMaxHeat);
  if (!options.skip_admission && !options.neighbour && !Wants(candidate, heat, contents))
    return std::nullopt;

  if (options.neighbour) neighbour_rows_.Add();
  if (options.leads) leading_rows_.Add();
  const int weight = Weight(name.kind, bytes, contents);
  const bool proven = heat >= (block ? kHeatOfProvenBlock : kHeatOfProvenRow * weight);
  return Admittance{{options.skip_admission || proven ? Queue::kMain : Queue::kProbation,
                     static_cast<EntryState>(kLiveUnread + (block ? heat : 0))},
                    std::max(heat / weight, options.skip_admission ? kWorthWithoutAdmission : 0)};
}

int Appraiser::NoteRowMiss(const EntryName& name) {
  const HeatSketch::Trace trace = sketch_.Add(name, 1);
  NoteSecondRead(name.kind, trace);
  return trace.heat + 1;
}

int Appraiser::NoteBlockMiss(const EntryName& name, uint64_t bytes) {
  // Heat is reads for a typical block's bytes. But two reads of a tiny block prove nothing yet.
  const double typical = block_bytes_.load(kRelaxed) / static_cast<double>(bytes);
  const int reads = typical > 0.75 && typical < 1.5 ? 1 : Round(std::min(typical, 2.0), name.hash);
  const HeatSketch::Trace trace = sketch_.Add(name, reads);
  NoteSecondRead(name.kind, trace);
  const int before = trace.heat;
  const auto reaches = [&](int heat) { return before < heat && before + reads >= heat; };
  if (before == 0 || heat_of_admitted_block_.load(kRelaxed) == 1) unknown_blocks_.Add();
  if (reaches(kHeatOfCreditedBlock)) warm_blocks_.Add();
  if (reaches(kHeatOfProvenBlock)) proven_blocks_.Add();
  return before + reads;
}

bool Appraiser::Wants(const Candidate& candidate, int heat, const CacheContents& contents) const {
  if (admission_ == Admission::kAll) return true;
  if (admission_ == Admission::kSecondHit && heat < 2) return false;
  const bool block = candidate.name.kind == EntryKind::kBlock;
  // Rows share the index with the blocks that fill the rest of the flash, hence twice their mean.
  if (contents.index_binds && candidate.bytes < 2 * limits_.capacity_bytes / limits_.max_entries) {
    return heat >= kHeatOfProvenRow;
  }
  // Where rows have won the flash, the little that they leave is theirs too.
  const bool rows_have_won = contents.row_bytes > limits_.capacity_bytes / 4 * 3;
  if (candidate.has_unused_flash && !(block && rows_have_won)) return true;
  const int weight = Weight(candidate.name.kind, candidate.bytes, contents);
  const bool blocks_suit = blocks_suit_.load(kRelaxed);
  // Garbage keeps coming under updates, and blocks would take it all before their rows could.
  const bool gets_garbage =
      block ? (candidate.options.row ? blocks_suit : contents.row_bytes < contents.live_bytes / 2)
            : !blocks_suit;
  if (candidate.has_garbage && weight < kHeavy && gets_garbage) return true;
  if (block) return heat >= heat_of_admitted_block_.load(kRelaxed);
  // Where blocks are read all over, some of their rows are read twice by chance.
  const int least_heat = kHeatOfProvenRow + (blocks_suit ? 1 : 0);
  if (heat >= std::clamp(weight / 2, least_heat, kMaxHeat)) return true;
  if (blocks_suit) return false;
  return (bursty_.load(kRelaxed) && weight < kHeavy) ||
         reads_of_new_row_.load(kRelaxed) >=
             kMarginOfNewRow * price_.load(kRelaxed) * static_cast<double>(candidate.bytes);
}

// A new row keeps its trace, by which its second read is measured whether it is cached or not.
void Appraiser::NoteAdmission(const EntryName& name, uint64_t bytes) {
  admitted_bytes_.fetch_add(bytes, kRelaxed);
  if (name.kind == EntryKind::kBlock || Heat(name) > 1) sketch_.Remove(name);
}

Standing Appraiser::NoteHit(const CacheHit& hit, const CacheContents& contents) {
  return hit.name.kind == EntryKind::kRow ? NoteRowHit(hit, contents) : NoteBlockHit(hit);
}

Standing Appraiser::NoteRowHit(const CacheHit& hit, const CacheContents& contents) {
  if (HasCredit(EntryKind::kRow, hit.standing.state)) return hit.standing;
  const bool on_probation = hit.queue == Queue::kProbation;
  if (hit.saved_read && hit.in_tail &&
      Round(reads_per_row_hit_.load(kRelaxed), ~hit.name.hash) > 0) {
    tail_hits_[on_probation ? 0 : 1].Add();
  }
  if (hit.saved_read && on_probation) NoteSecondRead(EntryKind::kRow, sketch_.Remove(hit.name));
  // One bit cannot count the many hits that a heavy row needs, but chance can.
  const int weight = Weight(EntryKind::kRow, hit.bytes, contents);
  return Round(1.0 / weight, hit.name.hash) > 0 ? Standing{kCreditedRow} : hit.standing;
}

Standing Appraiser::NoteBlockHit(const CacheHit& hit) {
  Standing standing = hit.standing;
  if (hit.queue == Queue::kKeep) return {kCreditedBlock};
  const double reads = hit.row ? ReadsOfNewRow(*hit.row, standing.row_marks) : 1;
  const bool on_probation = hit.queue == Queue::kProbation;
  if (hit.saved_read && hit.in_tail && !HasCredit(EntryKind::kBlock, standing.state)) {
    tail_hits_[on_probation ? 0 : 1].Add(static_cast<uint64_t>(Round(reads, ~hit.name.hash)));
  }
  const uint32_t typical_bytes = block_bytes_.load(kRelaxed);
  const double typical = typical_bytes > 0 ? typical_bytes / static_cast<double>(hit.bytes) : 1;
  const double gain = std::min<double>(reads * typical * heat_per_hit_.load(kRelaxed), kMaxHeat);
  const int before = standing.state - kLiveUnread;
  const int heat = std::min(before + Round(gain, hit.name.hash + standing.state), kMaxHeat);
  if (on_probation && before < kHeatOfProvenBlock && heat >= kHeatOfProvenBlock) {
    proven_blocks_.Add();
  }
  standing.state = static_cast<EntryState>(kLiveUnread + heat);
  return standing;
}

void Appraiser::NoteSecondRead(EntryKind kind, const HeatSketch::Trace& trace) {
  SecondReads& reads = second_reads_[static_cast<size_t>(kind)];
  reads.sought.Add();
  if (trace.heat == 1 && trace.age < AgeOfNew(kind)) reads.found.Add();
}

size_t Appraiser::AgeOfNew(EntryKind kind) const {
  return kind == EntryKind::kRow ? new_row_age_.load(kRelaxed) : SIZE_MAX;
}

void Appraiser::NoteErasedRow(uint64_t hash) {
  const EntryName name{.kind = EntryKind::kRow, .hash = hash};
  AddHeat(name, std::max(kHeatOfProvenRow - Heat(name), 0));
}

bool Appraiser::ReviewIsDue() const {
  return misses_.load(kRelaxed) - reviewed_at_.load(kRelaxed) >= kMissesPerReview ||
         admitted_bytes_.load(kRelaxed) >= limits_.capacity_bytes / 64;
}

double Appraiser::Review(const Situation& situation) {
  const CacheContents& contents = situation.contents;
  const uint64_t now = misses_.load(kRelaxed);
  const uint32_t block_bytes = block_bytes_.load(kRelaxed);
  const auto held_bytes = static_cast<double>(situation.has_unused_flash ? limits_.capacity_bytes
                                                                         : contents.live_bytes);
  const double kept_share =
      static_cast<double>(situation.sizes.keep) / static_cast<double>(situation.sizes.total() + 1);
  const double shared_bytes = held_bytes * (1 - kept_share) + 1;
  const MarketReading reading{
      .misses = static_cast<double>(now - reviewed_at_.exchange(now, kRelaxed)),
      .admitted_bytes = static_cast<double>(admitted_bytes_.exchange(0, kRelaxed)),
      .new_rows = CountNewcomers(EntryKind::kRow),
      .new_blocks = CountNewcomers(EntryKind::kBlock),
      .leading_rows = leading_rows_.Take(),
      .neighbour_rows = neighbour_rows_.Take(),
      .careers = {unknown_blocks_.Take(), warm_blocks_.Take(), proven_blocks_.Take()},
      .tails = situation.tails,
      .tail_hits = {tail_hits_[0].Take(), tail_hits_[1].Take()},
      .sizes = situation.sizes,
      .has_unused_flash = situation.has_unused_flash,
      .shared_bytes = shared_bytes,
      .entries = static_cast<double>(contents.entries),
      .share_of_blocks = 1 - static_cast<double>(contents.row_bytes) /
                                 static_cast<double>(contents.live_bytes + 1),
      .row_bytes = static_cast<double>(MeanRowBytes(contents)),
      .block_bytes = static_cast<double>(block_bytes > 0 ? block_bytes : kAssumedBlockBytes)};
  next_counted_bucket_ += kCountedBucketsPerReview;
  const double wanted_age =
      std::ceil(reading.entries * kNewShareOfEntries / static_cast<double>(sketch_.bucket_count()));
  new_row_age_.store(static_cast<size_t>(std::clamp<double>(wanted_age, 1, HeatSketch::kRowCells)),
                     kRelaxed);
  const double cooled_share = market_.Update(reading);
  const MarketTerms& terms = market_.terms();
  price_.store(terms.price, kRelaxed);
  rent_.store(rent() + terms.price * reading.misses, kRelaxed);
  reads_of_new_row_.store(terms.reads_of_new_row, kRelaxed);
  reads_per_row_hit_.store(terms.reads_per_row_hit, kRelaxed);
  heat_per_hit_.store(terms.heat_per_hit, kRelaxed);
  heat_of_admitted_block_.store(terms.heat_of_admitted_block, kRelaxed);
  bursty_.store(terms.bursty, kRelaxed);
  blocks_suit_.store(terms.blocks_suit, kRelaxed);
  order_.store(terms.order, kRelaxed);
  CoolSketch(cooled_share);
  return cooled_share;
}

Newcomers Appraiser::CountNewcomers(EntryKind kind) {
  double in_bucket = 0;
  for (size_t counted = 0; counted < kCountedBucketsPerReview; ++counted) {
    const size_t bucket = (next_counted_bucket_ + counted) % sketch_.bucket_count();
    in_bucket += sketch_.CountNew(kind, bucket, AgeOfNew(kind));
  }
  in_bucket /= kCountedBucketsPerReview;
  SecondReads& reads = second_reads_[static_cast<size_t>(kind)];
  const double mistaken_reads = reads.sought.Take() * in_bucket / HeatSketch::kTags;
  return {in_bucket * static_cast<double>(sketch_.bucket_count()),
          reads.found.Take() - mistaken_reads};
}

void Appraiser::CoolSketch(double share) {
  const auto buckets = static_cast<double>(sketch_.bucket_count());
  buckets_to_cool_ = std::min(buckets_to_cool_ + share * buckets, buckets);
  const double count = std::floor(std::min(buckets_to_cool_, kMostCooledBucketsPerReview));
  buckets_to_cool_ -= count;
  for (auto left = static_cast<size_t>(count); left > 0; --left) {
    next_cooled_bucket_ = (next_cooled_bucket_ + 1) % sketch_.bucket_count();
    sketch_.CoolBlocks(next_cooled_bucket_);
  }
}

int Appraiser::Weight(EntryKind kind, uint64_t bytes, const CacheContents& contents) const {
  const uint64_t typical_bytes =
      kind == EntryKind::kRow ? MeanRowBytes(contents) : block_bytes_.load(kRelaxed);
  return typical_bytes > 0 ? static_cast<int>(std::max<uint64_t>(bytes / typical_bytes, 1)) : 1;
}

int Appraiser::Round(double number, uint64_t seed) const {
  const uint64_t draw = Mix64(seed + Mix64(misses_.load(kRelaxed)));
  return static_cast<int>(number + std::ldexp(static_cast<double>(draw >> 32), -32));
}

}  // namespace warmstone
