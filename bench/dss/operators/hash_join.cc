#include "bench/dss/operators/hash_join.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "util/errors.h"
#include "util/hash.h"
#include "util/mutex.h"

namespace warmstone::tpch {
namespace {

constexpr size_t kMostPartitions = 32;

// The build side in memory. It is filled, then indexed, then searched by any number of threads.
class JoinTable {
 public:
  JoinTable(size_t memory_bytes, uint64_t seed)
      : records_(memory_bytes, sizeof(const char*) + sizeof(size_t)), seed_(seed) {}

  bool HasRoomFor(const Record& record) const { return records_.HasRoomFor(record); }
  void Add(const Record& record) { records_.Add(record); }

  // Sorts the records by bucket. As `partitions` divides the buckets, that sorts them by partition.
  void Index(size_t partitions = 1) {
    buckets_ = (records_.count() / partitions + 1) * partitions;
    starts_.assign(buckets_ + 1, 0);
    records_.ForEach([this](const char* stored) { ++starts_[BucketOf(RecordAt(stored).key)]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    sorted_.resize(records_.count());
    records_.ForEach([this](const char* stored) {
      sorted_[--starts_[BucketOf(RecordAt(stored).key)]] = stored;
    });
  }
  std::span<const char* const> sorted() const { return sorted_; }

  Status Match(JoinKind kind, std::string_view key, HashJoin::MatchSink sink) const {
    const size_t bucket = BucketOf(key);
    bool matched = false;
    for (size_t i = starts_[bucket]; i < starts_[bucket + 1]; ++i) {
      const Record record = RecordAt(sorted_[i]);
      if (record.key != key) continue;
      if (kind == JoinKind::kAnti) return {};
      if (kind == JoinKind::kSemi) return sink(&record.value);
      WARMSTONE_RETURN_IF_ERROR(sink(&record.value));
      matched = true;
    }
    const bool keeps_unmatched = kind == JoinKind::kOuter || kind == JoinKind::kAnti;
    return keeps_unmatched && !matched ? sink(nullptr) : Status();
  }

  void Clear() {
    records_.Clear();
    starts_ = std::vector<size_t>();
    sorted_ = std::vector<const char*>();
  }

 private:
  size_t BucketOf(std::string_view key) const { return HashToRange(Hash64(key, seed_), buckets_); }

  RecordBuffer records_;
  const uint64_t seed_;
  size_t buckets_ = 0;
  std::vector<size_t> starts_;  // Of each bucket in `sorted_`.
  std::vector<const char*> sorted_;
};

struct JoinPartition {
  explicit JoinPartition(SpillSpace& space) : build(space), probe(space) {}

  Status AddToBuild(const Record& record) {
    if (!first_key) first_key = record.key;
    one_key = one_key && *first_key == record.key;
    return build.Append(record);
  }

  SpillRun build;
  std::optional<std::string> first_key;
  bool one_key = true;
  Mutex probe_mutex;
  SpillRun probe;
};

// The whole join, or that of a partition of the level above.
class JoinLevel final : public HashJoin {
 public:
  // Of the memory, one block is for reading the level above, and one for emptying the table.
  JoinLevel(SpillSpace& space, JoinKind kind, int depth)
      : space_(space),
        kind_(kind),
        depth_(depth),
        seed_(Mix64(depth + 1)),
        table_(space.work_memory() - 2 * space.block_bytes(), seed_) {}

  Status Build(const Record& record) override {
    WARMSTONE_RETURN_IF_ERROR(CheckLengths(record));
    const MutexLock lock(build_mutex_);
    if (!spilled() && !table_.HasRoomFor(record)) WARMSTONE_RETURN_IF_ERROR(SpillTable());
    if (spilled()) return PartitionOf(record.key).AddToBuild(record);
    table_.Add(record);
    return {};
  }

  Status EndBuild() override {
    if (!spilled()) table_.Index();
    for (JoinPartition& partition : partitions_) WARMSTONE_RETURN_IF_ERROR(partition.build.Flush());
    return {};
  }

  bool spilled() const override { return !partitions_.empty(); }

  Status Match(std::string_view key, MatchSink sink) const override {
    return table_.Match(kind_, key, sink);
  }

  Status Defer(const Record& row) override {
    WARMSTONE_RETURN_IF_ERROR(CheckLengths(row));
    JoinPartition& partition = PartitionOf(row.key);
    const MutexLock lock(partition.probe_mutex);
    return partition.probe.Append(row);
  }

  Status Finish(PairSink sink) override {
    for (JoinPartition& partition : partitions_) WARMSTONE_RETURN_IF_ERROR(partition.probe.Flush());
    for (; spilled(); partitions_.pop_front()) {
      const JoinPartition& partition = partitions_.front();
      if (partition.probe.empty()) continue;
      WARMSTONE_RETURN_IF_ERROR(partition.one_key ? JoinOneKey(partition, sink)
                                                  : JoinBelow(partition, sink));
    }
    return {};
  }

 private:
  JoinPartition& PartitionOf(std::string_view key) {
    return partitions_[HashToRange(Hash64(key, seed_), partitions_.size())];
  }

  // One partition after another, since the table leaves no memory for all their buffers.
  Status SpillTable() {
    space_.CountPasses(depth_ + 1);
    const size_t count = std::min(space_.work_memory() / space_.block_bytes() - 2, kMostPartitions);
    for (size_t i = 0; i < count; ++i) partitions_.emplace_back(space_);
    table_.Index(count);
    JoinPartition* current = &partitions_.front();
    for (const char* stored : table_.sorted()) {
      const Record record = RecordAt(stored);
      JoinPartition& partition = PartitionOf(record.key);
      if (&partition != current) WARMSTONE_RETURN_IF_ERROR(current->build.Flush());
      current = &partition;
      WARMSTONE_RETURN_IF_ERROR(partition.AddToBuild(record));
    }
    table_.Clear();
    return {};
  }

  Status JoinBelow(const JoinPartition& partition, PairSink sink) const {
    JoinLevel below(space_, kind_, depth_ + 1);
    WARMSTONE_RETURN_IF_ERROR(partition.build.ForEach(std::bind_front(&JoinLevel::Build, &below)));
    WARMSTONE_RETURN_IF_ERROR(below.EndBuild());
    WARMSTONE_RETURN_IF_ERROR(partition.probe.ForEach([&](const Record& row) {
      return below.spilled() ? below.Defer(row)
                             : below.Match(row.key, std::bind_front(sink, row.value));
    }));
    return below.Finish(sink);
  }

  // A row matches every memoryful or none, so the first one settles all but the further matches.
  Status JoinOneKey(const JoinPartition& partition, PairSink sink) {
    RunReader build(partition.build);
    Record record;
    bool more = build.Next(record);
    for (JoinKind kind = kind_;; kind = JoinKind::kInner) {
      for (; more && table_.HasRoomFor(record); more = build.Next(record)) table_.Add(record);
      WARMSTONE_RETURN_IF_ERROR(build.status());
      table_.Index();
      WARMSTONE_RETURN_IF_ERROR(partition.probe.ForEach([&](const Record& row) {
        return table_.Match(kind, row.key, std::bind_front(sink, row.value));
      }));
      table_.Clear();
      if (!more || kind == JoinKind::kSemi || kind == JoinKind::kAnti) return {};
    }
  }

  SpillSpace& space_;
  const JoinKind kind_;
  const int depth_;
  const uint64_t seed_;
  Mutex build_mutex_;
  JoinTable table_;
  std::deque<JoinPartition> partitions_;
};

}  // namespace

std::unique_ptr<HashJoin> NewHashJoin(SpillSpace& space, JoinKind kind) {
  return std::make_unique<JoinLevel>(space, kind, 0);
}

}  // namespace warmstone::tpch
