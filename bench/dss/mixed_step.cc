#include "bench/dss/mixed_step.h"

#include <memory>
#include <string>
#include <utility>

#include "bench/dss/warehouse.h"
#include "bench/kv/key_chooser.h"
#include "bench/report/results.h"
#include "bench/run/testbed.h"
#include "cli/flags.h"
#include "db/metrics/read_context.h"
#include "util/counter.h"

namespace warmstone::tpch {
namespace {

struct LookupsShared {
  explicit LookupsShared(const Warehouse& loaded) : warehouse(loaded) {}

  const Warehouse warehouse;
  const KeyChooser orders{static_cast<uint64_t>(warehouse.summary<Order>().rows),
                          {.distribution = KeyDistribution::kHotspot,
                           .hotspot_data_fraction = 0.1,
                           .hotspot_op_fraction = 0.9}};
  Counter flash_hits;
  Counter disk_reads;
};

// Reads an order, its customer and its first line.
class OrderLookupClient final : public Client {
 public:
  OrderLookupClient(std::shared_ptr<LookupsShared> shared, uint64_t seed)
      : shared_(std::move(shared)), random_(seed) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const ReadContext before = ThisThreadReads();
    Status status = LookUp(outcome.tally);
    const ReadContext& after = ThisThreadReads();
    shared_->flash_hits.Add(after.flash_row_hits - before.flash_row_hits + after.flash_block_hits -
                            before.flash_block_hits);
    shared_->disk_reads.Add(after.disk_reads - before.disk_reads);
    return status.not_found() ? Status() : status;
  }

 private:
  Status LookUp(Tally& tally) {
    const int64_t number = static_cast<int64_t>(shared_->orders.Draw(random_)) + 1;
    const std::string key = KeyFrom(OrderKeyOf(number));
    const Result<std::string> value = Get<Order>(key, tally);
    if (!value.ok()) return value.status();
    Order order;
    if (!Decode(key, *value, order)) return {StatusCode::kCorruption, "an order is malformed"};
    const Result<std::string> customer = Get<Customer>(KeyFrom(order.customer_key), tally);
    if (!customer.ok()) return customer.status();
    return Get<LineItem>(KeyFrom(order.key, int64_t{1}), tally).status();
  }

  template <typename Row>
  Result<std::string> Get(const std::string& key, Tally& tally) const {
    Result<std::string> value = shared_->warehouse.table<Row>().Get(key);
    ++tally.lookups;
    if (value.ok()) tally += {.bytes = key.size() + value->size(), .found = 1};
    return value;
  }

  const std::shared_ptr<LookupsShared> shared_;
  RandomStream random_;
};

// The figure counts the reads of these clients alone, whatever else runs on the store.
Workload NewOrderLookups(const Warehouse& warehouse, int64_t clients, uint64_t seed) {
  const auto shared = std::make_shared<LookupsShared>(warehouse);
  Workload workload = {.request_kinds = {"lookup"}};
  for (RandomStream seeds(seed); std::ssize(workload.clients) < clients;) {
    workload.clients.push_back(std::make_unique<OrderLookupClient>(shared, seeds.Next()));
  }
  workload.annotate = [shared](StepResult& result) {
    const auto hits = static_cast<double>(shared->flash_hits.Sum());
    const double reads = hits + static_cast<double>(shared->disk_reads.Sum());
    if (!result.configuration.has_flash() || reads == 0) return;
    result.figures.push_back({"oltp_flash_hit_percent", 100 * hits / reads});
  };
  return workload;
}

}  // namespace

void MixedStep::AddFlags(FlagSet& flags) {
  flags.Integer("mixed_reports", report_clients_, {0, 64},
                "Clients that run the reports R1 to R7 during the step mixed");
}

Step MixedStep::Make(const QueryFlags& queries,
                     std::function<Status(const StepContext&)> load) const {
  const auto make = [this, &queries](const StepContext& context) -> Result<Workload> {
    const Result<Warehouse> warehouse = Warehouse::Open(context.testbed.store());
    if (!warehouse.ok()) return warehouse.status();
    Workload workload = NewOrderLookups(*warehouse, context.run.threads, context.seed);
    workload.limits = context.run.Limits();
    while (std::ssize(workload.background) < report_clients_) {
      Result<Workload> reports =
          NewQueryWorkload(QuerySet::kReports, queries, context, /*endless=*/true);
      if (!reports.ok()) return reports.status();
      workload.background.push_back(std::move(reports->clients[0]));
    }
    return workload;
  };
  return {.name = "mixed",
          .help = "Look up TPC-H's orders while reports run",
          .make_workload = make,
          .load = std::move(load)};
}

}  // namespace warmstone::tpch
