// The operators as a plan is written with them:
//
//   Scan<Order>(run)
//       .WhereIn(&Order::customer_key, builders)
//       .GroupInOrder(&Order::priority, kCount)
//       .Print("priority|orders");
//
// A function argument may be a pointer to a member, and is called from many threads. Nothing runs
// before Total(), Keep() or Print(), whose failures go to the Execution.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "bench/dss/operators/blocking.h"
#include "bench/dss/operators/columns.h"
#include "bench/dss/operators/execution.h"
#include "bench/dss/operators/hash_join.h"

namespace warmstone::tpch {

// A group, or a row of a join's build side.
template <typename K, typename V>
struct Keyed {
  K key = {};
  V value = {};
};
template <typename K, typename V>
Keyed(K, V) -> Keyed<K, V>;

inline constexpr auto kKey = [](const auto& keyed) { return keyed.key; };
inline constexpr auto kValue = [](const auto& keyed) { return keyed.value; };
inline constexpr auto kWholeRow = [](const auto& row) { return row; };
inline constexpr auto kCount = [](const auto& /*row*/) { return int64_t{1}; };
// For a join: the row's value, under the value of its match as a new key.
inline constexpr auto kUnderMatch = [](const auto& row, auto match) {
  return Keyed{match, row.value};
};
// And the row's key, with the value of its match.
inline constexpr auto kWithMatch = [](const auto& row, auto match) {
  return Keyed{row.key, match};
};
// And both whole.
inline constexpr auto kBoth = [](const auto& row, auto match) { return std::pair(row, match); };

template <typename Function, typename... Arguments>
using Yield = std::decay_t<std::invoke_result_t<const Function&, const Arguments&...>>;

// An operator with all that is beneath it. Its rows have no type here, to keep compiling quick.
class Source {
 public:
  using Sink = FunctionRef<Status(size_t worker, const void* row)>;

  template <typename Push>
  static std::shared_ptr<const Source> Of(const Push& push) {
    struct Pusher final : Source {
      explicit Pusher(const Push& given) : function(given) {}
      Status PushTo(Sink sink) const override { return function(sink); }
      Push function;
    };
    return std::shared_ptr<const Source>(static_cast<const Source*>(new Pusher(push)));
  }

  virtual ~Source() = default;
  virtual Status PushTo(Sink sink) const = 0;
};

// Passes a table's records on as rows.
template <typename Row>
struct Decoder {
  Status operator()(size_t worker, const Record& record) const {
    Row row;
    if (Decode(record.key, record.value, row)) return sink(worker, &row);
    return Execution::Malformed(Row::kTable.name, record.key);
  }
  Status operator()(const Record& record) const { return (*this)(own_worker, record); }

  Source::Sink sink;
  size_t own_worker = 0;
};

// A recipe for rows, which is cheap to copy. The Execution must outlive it. A row, and its text,
// last only until the function that was given it returns, or passes it on.
template <typename Row>
class Rows {
  using Sink = Source::Sink;

 public:
  // `push` gives a Sink the rows, from workers numbered below `workers`.
  template <typename Push>
  Rows(Execution& run, size_t workers, const Push& push)
      : run_(&run), workers_(workers), source_(Source::Of(push)) {}

  template <typename Test>
  Rows Where(Test test) const {
    return Each<Row>([test](const Row& row, size_t worker, Sink sink) {
      return test(row) ? sink(worker, &row) : Status();
    });
  }

  template <typename Make>
  auto Select(Make make) const {
    return Each<Yield<Make, Row>>([make](const Row& row, size_t worker, Sink sink) {
      const Yield<Make, Row> made = std::invoke(make, row);
      return sink(worker, &made);
    });
  }

  // For the build side of a join.
  template <typename GetKey, typename GetValue>
  auto By(GetKey key, GetValue value) const {
    return Select([key, value](const Row& row) {
      return Keyed{std::invoke(key, row), std::invoke(value, row)};
    });
  }

  // Index lookups: the row of a table whose whole key `key` gives,
  template <typename Target, typename GetKey>
  Rows<Target> Fetch(GetKey key) const {
    return Each<Target>([key, run = run_](const Row& row, size_t worker, Sink sink) {
      return run->Fetch(run->warehouse().table<Target>(), key(row), Decoder<Target>{sink, worker});
    });
  }
  // those whose first column is `first`,
  template <typename Target, typename First>
  Rows<Target> LookUp(First first) const {
    return Each<Target>([first, run = run_](const Row& row, size_t worker, Sink sink) {
      return run->Walk(run->warehouse().table<Target>(), RangeOf(row.*first),
                       Decoder<Target>{sink, worker});
    });
  }
  // and the rows for which any of those passes `test`.
  template <typename Target, typename First, typename Test>
  Rows WhereExists(First first, Test test) const {
    return Each<Row>([first, test, run = run_](const Row& row, size_t worker, Sink sink) {
      bool exists = false;
      const auto try_row = [&](size_t /*worker*/, const void* found) {
        exists = exists || test(*static_cast<const Target*>(found));
        return Status();
      };
      const Status walked = run->Walk(run->warehouse().table<Target>(), RangeOf(row.*first),
                                      Decoder<Target>{try_row, worker});
      return walked.ok() && exists ? sink(worker, &row) : walked;
    });
  }

  // Hash joins. The argument is the build side, so it should be the smaller.
  template <typename GetKey, typename V, typename Combine>
  auto Join(GetKey key, const Rows<Keyed<Yield<GetKey, Row>, V>>& build, Combine combine) const {
    return Probe<Yield<Combine, Row, V>>(JoinKind::kInner, key, build,
                                         [combine](const Row& row, const std::string_view* match) {
                                           return combine(row, columns::Unpack<V>(*match));
                                         });
  }
  // A row without a match is combined with `missing`.
  template <typename GetKey, typename V, typename Combine>
  auto OuterJoin(GetKey key, const Rows<Keyed<Yield<GetKey, Row>, V>>& build, V missing,
                 Combine combine) const {
    return Probe<Yield<Combine, Row, V>>(
        JoinKind::kOuter, key, build, [=](const Row& row, const std::string_view* match) {
          return combine(row, match != nullptr ? columns::Unpack<V>(*match) : missing);
        });
  }
  template <typename GetKey>
  Rows WhereIn(GetKey key, const Rows<Yield<GetKey, Row>>& keys) const {
    return Probe<Row>(JoinKind::kSemi, key, keys, Same);
  }
  template <typename GetKey>
  Rows WhereNotIn(GetKey key, const Rows<Yield<GetKey, Row>>& keys) const {
    return Probe<Row>(JoinKind::kAnti, key, keys, Same);
  }

  // Adds up what `totals` gives, which is a number or a struct of numbers, for each key.
  template <typename GetKey, typename GetTotals>
  auto Group(GetKey key, GetTotals totals) const {
    using K = Yield<GetKey, Row>;
    using Totals = Yield<GetTotals, Row>;
    static_assert(std::is_trivially_copyable_v<Totals>);
    return Rows<Keyed<K, Totals>>(*run_, 1, [key, totals, rows = *this](Sink sink) {
      const auto grouper = NewGrouper(rows.run_->space(), rows.workers_, columns::Fold<Totals>);
      const Status added = rows.ForEach([&](const Row& row, size_t worker) {
        const Totals term = std::invoke(totals, row);
        return grouper->Add({columns::Pack(std::invoke(key, row)),
                             {reinterpret_cast<const char*>(&term), sizeof term}},
                            worker);
      });
      WARMSTONE_RETURN_IF_ERROR(added);
      return grouper->Drain([sink](const Record& group) {
        const Keyed<K, Totals> row = {columns::Unpack<K>(group.key),
                                      LoadFixed<Totals>(group.value.data())};
        return sink(0, &row);
      });
    });
  }
  template <typename GetKey, typename GetTotals>
  auto GroupInOrder(GetKey key, GetTotals totals) const {
    return Group(key, totals).OrderBy(kKey);
  }
  Rows Distinct() const { return Group(kWholeRow, kCount).Select(kKey); }

  // Ties go by the rows' bytes, so the order never depends on the threads or the memory.
  template <typename GetKey>
  Rows OrderBy(GetKey key) const {
    return Rows(*run_, 1, [key, rows = *this](Sink sink) {
      return rows.SortWith(*NewSorter(rows.run_->space(), rows.workers_), key, sink);
    });
  }
  template <typename GetKey>
  Rows Top(size_t count, GetKey key) const {
    return Rows(*run_, 1, [count, key, rows = *this](Sink sink) {
      return rows.SortWith(*NewTopN(count), key, sink);
    });
  }

  // None if there are no rows.
  template <typename GetTotals>
  auto Total(GetTotals totals) const {
    std::optional<Yield<GetTotals, Row>> total;
    Group(kCount, totals).Run([&total](const auto& all, size_t /*worker*/) {
      total = all.value;
      return Status();
    });
    return total;
  }

  // Works the rows out now, for a plan that uses them more than once.
  Rows Keep() const {
    const std::shared_ptr<BlockingOperator> spool = NewSpool(run_->space());
    Run([&spool](const Row& row, size_t /*worker*/) {
      return spool->Add({{}, columns::Pack(row)});
    });
    return Rows(*run_, 1, [spool](Sink sink) { return spool->Drain(Unpacker(sink)); });
  }

  // The answer: `header`, and a line for each row. The rows must be ordered or grouped.
  std::string Print(std::string_view header) const {
    std::string text = std::string(header) + '\n';
    Run([&text](const Row& row, size_t /*worker*/) {
      columns::AppendLine(text, row);
      return Status();
    });
    return text;
  }

 private:
  template <typename Other>
  friend class Rows;

  template <typename Use>
  Status ForEach(const Use& use) const {
    return source_->PushTo([&use](size_t worker, const void* row) {
      return use(*static_cast<const Row*>(row), worker);
    });
  }
  template <typename Use>
  void Run(const Use& use) const {
    if (run_->status().ok()) run_->Note(ForEach(use));
  }

  // An operator that needs one row at a time.
  template <typename Out, typename Handle>
  Rows<Out> Each(const Handle& handle) const {
    return Rows<Out>(*run_, workers_, [handle, source = source_](Sink sink) {
      return source->PushTo([&](size_t worker, const void* row) {
        return handle(*static_cast<const Row*>(row), worker, sink);
      });
    });
  }

  static auto Unpacker(Sink sink) {
    return [sink](const Record& record) {
      const Row row = columns::Unpack<Row>(record.value);
      return sink(0, &row);
    };
  }
  static const Row& Same(const Row& row, const std::string_view* /*match*/) { return row; }

  template <typename GetKey>
  Status SortWith(BlockingOperator& sorter, const GetKey& key, Sink sink) const {
    const Status added = ForEach([&](const Row& row, size_t worker) {
      return sorter.Add({columns::SortKey(std::invoke(key, row)), columns::Pack(row)}, worker);
    });
    return added.ok() ? sorter.Drain(Unpacker(sink)) : added;
  }

  Status BuildInto(HashJoin& join) const {
    const Status built = ForEach([&](const Row& row, size_t /*worker*/) {
      if constexpr (requires { row.value; }) {
        return join.Build({columns::Pack(row.key), columns::Pack(row.value)});
      } else {
        return join.Build({columns::Pack(row), {}});
      }
    });
    return built.ok() ? join.EndBuild() : built;
  }

  template <typename Out, typename GetKey, typename Built, typename Make>
  Rows<Out> Probe(JoinKind kind, GetKey key, const Rows<Built>& build, Make make) const {
    return Rows<Out>(*run_, workers_, [kind, key, build, make, rows = *this](Sink sink) {
      const auto emit = [&](const Row& row, const std::string_view* match, size_t worker) {
        const Out& out = make(row, match);
        return sink(worker, &out);
      };
      const std::unique_ptr<HashJoin> join = NewHashJoin(rows.run_->space(), kind);
      WARMSTONE_RETURN_IF_ERROR(build.BuildInto(*join));
      const Status probed = rows.ForEach([&](const Row& row, size_t worker) {
        const std::string bytes = columns::Pack(std::invoke(key, row));
        if (join->spilled()) return join->Defer({bytes, columns::Pack(row)});
        return join->Match(bytes,
                           [&](const std::string_view* match) { return emit(row, match, worker); });
      });
      WARMSTONE_RETURN_IF_ERROR(probed);
      return join->Finish([&](std::string_view row, const std::string_view* match) {
        return emit(columns::Unpack<Row>(row), match, 0);
      });
    });
  }

  Execution* run_;
  size_t workers_;
  std::shared_ptr<const Source> source_;
};

// A whole table, in parallel.
template <typename Row>
Rows<Row> Scan(Execution& run) {
  const TableSummary& summary = run.warehouse().summary<Row>();
  return Rows<Row>(run, run.ScanWorkers(summary), [&run, &summary](Source::Sink sink) {
    return run.Scan(run.warehouse().table<Row>(), summary, Decoder<Row>{sink});
  });
}

template <typename Row, typename Test>
Rows<Row> Scan(Execution& run, Test test) {
  return Scan<Row>(run).Where(test);
}

// A short range of an index, for lookups in parallel.
template <typename Row>
Rows<Row> ScanIndex(Execution& run, const KeyRange& range) {
  return Rows<Row>(run, run.dop(), [&run, range](Source::Sink sink) {
    return run.Deal(run.warehouse().table<Row>(), range, Decoder<Row>{sink});
  });
}

// The answer of a query with one value.
template <typename Value>
std::string PrintValue(std::string_view header, const std::optional<Value>& value) {
  std::string text = std::string(header) + '\n';
  if (!value) return text + "NULL\n";
  columns::AppendLine(text, *value);
  return text;
}

}  // namespace warmstone::tpch
