#include "bench/dss/clients.h"

#include <memory>
#include <utility>

#include "bench/dss/operators/execution.h"
#include "bench/report/results.h"
#include "cli/console.h"
#include "cli/csv.h"
#include "cli/report/output_file.h"
#include "db/metrics/read_context.h"
#include "util/counter.h"
#include "util/errors.h"

namespace warmstone::tpch {
namespace {

std::vector<Figure> QueryCosts(const Statistics& before, const Statistics& after, Execution& run) {
  const SpillStatistics spills = run.space().statistics();
  const auto seconds = [&](uint64_t WaitStatistics::*nanoseconds) {
    return static_cast<double>(after.waits.*nanoseconds - before.waits.*nanoseconds) / 1e9;
  };
  const double disk_wait =
      seconds(&WaitStatistics::disk_read_nanoseconds) - Seconds(run.overlapped_disk_time());
  const double flash_wait =
      seconds(&WaitStatistics::flash_read_nanoseconds) - Seconds(run.overlapped_flash_time());
  const auto mib = [](uint64_t bytes) { return static_cast<double>(bytes) / kMiB; };
  return {{"cpu_seconds", seconds(&WaitStatistics::cpu_nanoseconds)},
          {"disk_wait_seconds", std::max(disk_wait, 0.0)},
          {"flash_wait_seconds", std::max(flash_wait, 0.0)},
          {"spill_wait_seconds", Seconds(spills.wait)},
          {"disk_read_mib", mib(after.disk.bytes_read - before.disk.bytes_read)},
          {"flash_read_mib", mib(after.flash.bytes_read - before.flash.bytes_read)},
          {"spilled_mib", mib(spills.bytes_written)},
          {"spill_passes", static_cast<double>(spills.passes)}};
}

// An answer's text comes from the user's .tbl files. Negative numbers and dbgen's comments may
// start with '-' too, but call nothing, and stay as they are for comparing with published answers.
std::string WithFormulasAsText(std::string_view answer) {
  std::string text;
  while (!answer.empty()) {
    const std::string_view cell = answer.substr(0, answer.find_first_of("|\n"));
    const bool harmless = cell.starts_with('-') && cell.find_first_of("=+@(") == cell.npos;
    text.append(harmless ? std::string(cell) : EscapeFormula(cell));
    text.append(answer.substr(cell.size(), 1));
    answer.remove_prefix(std::min(cell.size() + 1, answer.size()));
  }
  return text;
}

class QueryClient final : public Client {
 public:
  QueryClient(std::vector<Query> queries, const QueryFlags& flags, Testbed& testbed,
              Warehouse warehouse, bool endless)
      : queries_(std::move(queries)),
        flags_(flags),
        store_(testbed.store()),
        warehouse_(std::move(warehouse)),
        spills_{.directory = flags.temp_dir.empty() ? testbed.flags().db : flags.temp_dir,
                .work_memory = flags.work_memory,
                .model = testbed.temp_model(),
                .direct_io = testbed.flags().use_direct_reads},
        endless_(endless) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    outcome.tally.ops = 0;
    if (!endless_ && next_ == queries_.size()) return {};
    outcome.kind = next_++ % queries_.size();
    const Query& query = queries_[outcome.kind];

    const Statistics before = store_.GetStatistics();
    const TimePoint start = std::chrono::steady_clock::now();
    Execution run(warehouse_, flags_.dop, spills_);
    const std::string answer = query.plan(run);
    const double seconds = Seconds(std::chrono::steady_clock::now() - start);
    if (const Status& status = run.status(); !status.ok()) {
      if (Interrupted()) return {};  // The queries before it are still reported.
      return {status.code(), std::string(query.name) + ": " + status.message()};
    }
    outcome.tally = {.ops = 1, .bytes = run.row_bytes()};
    if (endless_) return {};

    const auto rows = static_cast<double>(std::ranges::count(answer, '\n') - 1);
    QueryResult& result = results_.emplace_back(
        QueryResult{std::string(query.name), {{"rows", rows}, {metric::kSeconds, seconds}}});
    const std::vector<Figure> costs = QueryCosts(before, store_.GetStatistics(), run);
    result.figures.insert(result.figures.end(), costs.begin(), costs.end());
    if (flags_.answers_dir.empty()) return {};
    return ReplaceFile(flags_.answers_dir + "/" + result.name + ".csv", WithFormulasAsText(answer));
  }

  void Annotate(StepResult& step) const {
    step.queries = results_;
    if (results_.size() < queries_.size()) step.measurement.stopped_early = true;
    double cpu = 0;
    double waits = 0;
    double passes = 0;
    for (const QueryResult& query : results_) {
      for (const auto& [name, value] : query.figures) {
        if (name == "cpu_seconds") cpu += value;
        if (name.ends_with("_wait_seconds")) waits += value;
        if (name == "spill_passes") passes = std::max(passes, value);
      }
    }
    if (cpu > 0) step.figures.push_back({"cpu_share_percent", 100 * cpu / (cpu + waits)});
    step.figures.push_back({"spill_passes", passes});
  }

 private:
  const std::vector<Query> queries_;
  const QueryFlags& flags_;
  Store& store_;
  const Warehouse warehouse_;
  const SpillOptions spills_;
  const bool endless_;
  size_t next_ = 0;
  std::vector<QueryResult> results_;
};

// What the clients that look orders up have in common.
class OrderLookups {
 public:
  explicit OrderLookups(Warehouse warehouse) : warehouse_(std::move(warehouse)) {}

  Status Issue(Dice& dice, Tally& tally) {
    const ReadContext before = ThisThreadReads();
    Status status = LookUp(static_cast<int64_t>(orders_.Draw(dice)) + 1, tally);
    const ReadContext& after = ThisThreadReads();
    flash_hits_.Add(after.flash_row_hits - before.flash_row_hits + after.flash_block_hits -
                    before.flash_block_hits);
    disk_reads_.Add(after.disk_reads - before.disk_reads);
    return status.not_found() ? Status() : status;
  }

  // The figure counts the reads of these clients alone, whatever else runs on the store.
  void Annotate(StepResult& result) const {
    const auto hits = static_cast<double>(flash_hits_.Sum());
    const double reads = hits + static_cast<double>(disk_reads_.Sum());
    if (!result.configuration.has_flash() || reads == 0) return;
    result.figures.push_back({"oltp_flash_hit_percent", 100 * hits / reads});
  }

 private:
  Status LookUp(int64_t number, Tally& tally) const {
    const std::string key = KeyFrom(OrderKeyOf(number));
    WARMSTONE_ASSIGN_OR_RETURN(const std::string value, Get<Order>(key, tally));
    Order order;
    if (!Decode(key, value, order)) return {StatusCode::kCorruption, "an order is malformed"};
    WARMSTONE_RETURN_IF_ERROR(Get<Customer>(KeyFrom(order.customer_key), tally).status());
    return Get<LineItem>(KeyFrom(order.key, int64_t{1}), tally).status();
  }

  template <typename Row>
  Result<std::string> Get(const std::string& key, Tally& tally) const {
    Result<std::string> value = warehouse_.table<Row>().Get(key);
    WARMSTONE_RETURN_IF_ERROR(tally.CountLookup(key, value));
    return value;
  }

  const Warehouse warehouse_;
  const KeyChooser orders_{static_cast<uint64_t>(warehouse_.summary<Order>().rows),
                           {.distribution = KeyDistribution::kHotspot,
                            .hotspot_data_fraction = 0.1,
                            .hotspot_op_fraction = 0.9}};
  Counter flash_hits_;
  Counter disk_reads_;
};

}  // namespace

Result<Workload> NewQueryWorkload(const StepContext& context, std::vector<Query> queries,
                                  const QueryFlags& flags, bool endless) {
  WARMSTONE_ASSIGN_OR_RETURN(Warehouse warehouse, Warehouse::Open(context.testbed.store()));
  if (queries.empty()) return InvalidArgument("--queries names none of this step's");

  Workload workload = {.expected_ops = queries.size()};
  if (!endless) workload.limits.total_ops = queries.size();
  for (const Query& query : queries) workload.request_kinds.emplace_back(query.name);
  auto client = std::make_unique<QueryClient>(std::move(queries), flags, context.testbed,
                                              std::move(warehouse), endless);
  if (!endless) workload.annotate = std::bind_front(&QueryClient::Annotate, client.get());
  workload.clients.push_back(std::move(client));
  return workload;
}

Result<Workload> NewOrderLookups(const StepContext& context) {
  WARMSTONE_ASSIGN_OR_RETURN(Warehouse warehouse, Warehouse::Open(context.testbed.store()));
  const auto lookups = std::make_shared<OrderLookups>(std::move(warehouse));
  Workload workload = context.clients().Make({"lookup"}, [&](uint64_t seed) {
    return NewClient([lookups, dice = Dice(seed)](uint64_t /*most_ops*/, Outcome& outcome) mutable {
      return lookups->Issue(dice, outcome.tally);
    });
  });
  workload.annotate = std::bind_front(&OrderLookups::Annotate, lookups);
  return workload;
}

}  // namespace warmstone::tpch
