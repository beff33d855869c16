#pragma once

#include <memory>
#include <string_view>

#include "bench/dss/operators/spill_space.h"

namespace warmstone::tpch {

// What comes out for a probing row.
enum class JoinKind {
  kInner,  // Each match.
  kOuter,  // Each match, or the row alone if it has none.
  kSemi,   // Its first match.
  kAnti,   // The row alone if it has no match.
};

// Joins on equal keys. If the build side does not fit in memory, both sides are split by their
// keys' hashes into partitions on the spill device, and each pair is joined in the same way. A
// partition with just one key cannot be split, and is joined a memoryful at a time.
//
// The calls come in the order below, and a failure ends the join. Build(), Match() and Defer() are
// safe from many threads.
class HashJoin {
 public:
  // `match` is null for a row that comes out alone. An error stops the join.
  using MatchSink = FunctionRef<Status(const std::string_view* match)>;
  using PairSink = FunctionRef<Status(std::string_view row, const std::string_view* match)>;

  virtual ~HashJoin() = default;

  virtual Status Build(const Record& record) = 0;
  virtual Status EndBuild() = 0;

  // Probe with Defer() if so, and otherwise with Match().
  virtual bool spilled() const = 0;
  virtual Status Match(std::string_view key, MatchSink sink) const = 0;
  virtual Status Defer(const Record& row) = 0;

  // Joins the deferred rows, on this thread.
  virtual Status Finish(PairSink sink) = 0;
};

// `space` must outlive it.
std::unique_ptr<HashJoin> NewHashJoin(SpillSpace& space, JoinKind kind);

}  // namespace warmstone::tpch
