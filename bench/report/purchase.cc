#include "bench/report/purchase.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <iterator>
#include <map>
#include <span>

#include "cli/report/formatting.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr double kNarrowMargin = 0.8;             // Of the limit.
constexpr uint64_t kLeastRequests = 1000;         // So that ten lie beyond the p99.
constexpr double kMostDramShare = 0.5;            // Of the data, in a scale model.
constexpr uint64_t kLeastModelBytes = 32 * kMiB;  // Below that, buffers hold much of the data.
constexpr double kLeastCpuIdle = 0.1;

double PricedGib(const StepResult& first, const Pricing& pricing) {
  const uint64_t bytes = pricing.data_bytes > 0 ? pricing.data_bytes : first.stored_bytes;
  return static_cast<double>(std::max<uint64_t>(bytes, 1)) / kGiB;
}

// Every side is priced for the same data: that of the part's first.
PricedSetup PriceOf(const StepResult& step, const StepResult& first, const Pricing& pricing) {
  const Configuration& side = step.configuration;
  const auto stored_bytes = static_cast<double>(std::max<uint64_t>(first.stored_bytes, 1));
  const double data_gib = PricedGib(first, pricing);
  const auto priced_gib = [&](double bytes) { return bytes / stored_bytes * data_gib; };

  PricedSetup setup = {.name = side.name + (step.swept.empty() ? "" : ", " + step.SweptText()),
                       .config = side.name,
                       .dram_gib = priced_gib(static_cast<double>(step.dram_cache_bytes))};
  uint32_t flash_devices = 0;
  for (const FlashDevice& device : side.flash.devices) {
    setup.flash_gib += priced_gib(static_cast<double>(device.size_bytes));
    flash_devices += side.flash_device.drives;
  }
  // The cache's index is in DRAM too.
  setup.dram_gib += priced_gib(
      static_cast<double>(step.usage.flash.index_bytes + step.usage.flash.admission_bytes));

  const double placed_gib =
      std::min(priced_gib(ValueOf(step, "placed_mib").value_or(0) * kMiB), data_gib);
  if (!side.placed.path.empty()) flash_devices += side.placed.device.drives;
  const bool all_flash =
      side.data_on_flash || side.data.name.starts_with("ssd") || side.data.name.starts_with("nvme");
  const double disk_gib = all_flash ? 0 : data_gib - placed_gib;
  setup.flash_gib += data_gib - disk_gib;
  setup.spindles = all_flash ? 0 : static_cast<int>(side.data.drives);
  if (all_flash) flash_devices += side.data.drives;

  const Prices& prices = pricing.prices;
  setup.price = setup.spindles * pricing.price_of_spindle + disk_gib * prices.disk_per_gib +
                setup.flash_gib * prices.flash_per_gib + setup.dram_gib * prices.dram_per_gib;
  setup.watts = setup.spindles * pricing.watts_of_spindle +
                flash_devices * pricing.watts_of_flash_device +
                setup.dram_gib * pricing.watts_of_dram_gib;
  return setup;
}

std::vector<PricedSetup> PriceAll(const StepList& steps, const Pricing& pricing) {
  std::vector<PricedSetup> setups;
  for (const StepResult* step : steps) {
    const std::optional<double> p99_ms = ValueOf(*step, metric::kP99Ms);
    if (!p99_ms || step->IsOneOperation()) continue;
    PricedSetup priced = PriceOf(*step, *steps[0], pricing);
    priced.ops_per_second = step->measurement.OpsPerSecond();
    auto setup = std::ranges::find(setups, priced.name, &PricedSetup::name);
    if (setup == setups.end()) setup = setups.insert(setup, priced);
    setup->p99_ms = std::max(setup->p99_ms, *p99_ms);
    setup->ops_per_second = std::min(setup->ops_per_second, priced.ops_per_second);
    setup->requests = std::min(setup->requests, step->measurement.OverallLatency().count());
    setup->cpu_idle = std::min(setup->cpu_idle, step->measurement.cpu_idle);
    setup->kept_up = setup->kept_up && !step->FellBehind();
    setup->meets_limit = setup->kept_up && setup->p99_ms <= pricing.p99_limit_ms;
  }
  std::ranges::stable_sort(setups, {}, &PricedSetup::price);
  return setups;
}

std::string GibText(double gib) {
  if (gib <= 0) return "-";
  if (gib >= 1024) return FormatNumber(gib / 1024) + " TiB";
  return gib >= 1 ? FormatNumber(gib) + " GiB" : FormatNumber(gib * 1024) + " MiB";
}

// For a reader to whom its name says nothing.
std::string HardwareOf(const PricedSetup& setup) {
  std::vector<std::string> parts;
  if (setup.spindles > 0) {
    parts.push_back(fmt::format("{} disk{}", setup.spindles, setup.spindles == 1 ? "" : "s"));
  }
  if (setup.flash_gib > 0) parts.push_back(GibText(setup.flash_gib) + " of flash");
  if (setup.dram_gib > 0) parts.push_back(GibText(setup.dram_gib) + " of DRAM");
  return fmt::format("{}", fmt::join(parts, ", "));
}

// The next best set-up, and the sizes at which the answer changes: all of a price grows with the
// data, but for the spindles.
std::string AlternativesTo(const PricedSetup& choice, const Purchase& purchase, double data_gib,
                           const Pricing& pricing) {
  std::string text;
  std::map<double, std::string> cheaper_beyond;
  for (const PricedSetup& other : purchase.setups) {
    if (!other.meets_limit || &other == &choice) continue;
    const double dearer_by = other.price - choice.price;
    if (text.empty()) {
      text = fmt::format(" The next that is fast enough, {}, costs {} more.", other.name,
                         FormatNumber(dearer_by));
    }
    const double for_spindles = (other.spindles - choice.spindles) * pricing.price_of_spindle;
    const double growth = for_spindles / (for_spindles - dearer_by);
    if (std::isfinite(growth) && growth > 0) cheaper_beyond.emplace(growth, other.name);
  }
  const auto larger = cheaper_beyond.upper_bound(1);
  const auto smaller = std::make_reverse_iterator(cheaper_beyond.lower_bound(1));
  if (larger != cheaper_beyond.end()) {
    text += fmt::format(" With more than {} of data, {} is cheaper.",
                        GibText(larger->first * data_gib), larger->second);
  }
  if (smaller != cheaper_beyond.rend()) {
    text += fmt::format(" With less than {} of data, {} is cheaper.",
                        GibText(smaller->first * data_gib), smaller->second);
  }
  return text.empty() ? " No other is fast enough." : text;
}

// Why the run cannot say what to buy. Empty if it can.
std::string DoubtAbout(const Purchase& purchase, const PartResults& part, const Pricing& pricing) {
  if (part.all.outline.quick) return "a quick run only shows that the experiment works";
  // The answer rests on the choice, and on the failure of all that cost less.
  const size_t deciding = purchase.choice ? *purchase.choice + 1 : purchase.setups.size();
  for (const PricedSetup& setup : std::span(purchase.setups).first(deciding)) {
    if (!setup.meets_limit && setup.cpu_idle < kLeastCpuIdle) {
      return fmt::format(
          "{} missed the limit while the processors were busy, which says nothing of its storage. "
          "Offer fewer requests, or use a larger machine",
          setup.name);
    }
    // Falling behind is a failure, however few requests were served.
    if (setup.kept_up && setup.requests < kLeastRequests) {
      return fmt::format("{} served {} requests, and a p99 takes {}. Run for longer", setup.name,
                         setup.requests, kLeastRequests);
    }
  }
  if (!purchase.choice) return "";
  const PricedSetup& choice = purchase.setups[*purchase.choice];
  const StepResult& first = *part.steps[0];
  const double dram_share = choice.dram_gib / PricedGib(first, pricing);
  if (pricing.data_bytes <= first.stored_bytes) return "";
  const std::string stored = GibText(static_cast<double>(first.stored_bytes) / kGiB);
  if (first.stored_bytes < kLeastModelBytes) {
    return fmt::format("the run's {} of data are no model of {}. Load at least {}", stored,
                       FormatSize(pricing.data_bytes), FormatSize(kLeastModelBytes));
  }
  if (dram_share <= kMostDramShare) return "";
  return fmt::format(
      "{} met the limit with DRAM for {:.0f}% of the run's {} of data, which is no model of {}. "
      "Load more data, or use less DRAM",
      choice.name, 100 * dram_share, stored, FormatSize(pricing.data_bytes));
}

std::string AnswerOf(const Purchase& purchase, const PartResults& part, const Pricing& pricing) {
  const StepList& steps = part.steps;
  const double rate = steps[0]->offered_rate;
  const std::string demand = fmt::format(
      "{} {} with 99% of the requests within {} ms{}", steps.back()->name,
      rate > 0 ? fmt::format("at {} requests a second", FormatGiven(rate))
               : fmt::format("for {} clients", steps.back()->measurement.clients.size()),
      FormatGiven(pricing.p99_limit_ms), part.emulated ? ", on emulated devices" : "");
  if (!purchase.choice) {
    const PricedSetup& nearest =
        *std::ranges::min_element(purchase.setups, {}, &PricedSetup::p99_ms);
    return fmt::format("None of these set-ups runs {}. The nearest is {}, with {} ms{}.", demand,
                       nearest.name, FormatNumber(nearest.p99_ms),
                       nearest.kept_up ? "" : ", but it fell behind");
  }
  const PricedSetup& choice = purchase.setups[*purchase.choice];
  const double data_gib = PricedGib(*steps[0], pricing);
  const bool narrowly = choice.p99_ms > kNarrowMargin * pricing.p99_limit_ms;
  return fmt::format(
      "Buy {}: it is the cheapest set-up that runs {}. For {} of data that is {}. It costs {}, "
      "draws {} W, and took {} ms{}.{}",
      choice.name, demand, GibText(data_gib), HardwareOf(choice), FormatNumber(choice.price),
      FormatNumber(choice.watts), FormatNumber(choice.p99_ms),
      narrowly ? ", which leaves little to spare" : "",
      AlternativesTo(choice, purchase, data_gib, pricing));
}

ReportTable TableOf(const Purchase& purchase, const StepList& steps, const Pricing& pricing) {
  ReportTable table = {.headings = {"meets the limit", "set-up", "disks", "flash", "DRAM", "price",
                                    "watts", "ops/sec", "p99"},
                       .text_columns = 2};
  for (const PricedSetup& setup : purchase.setups) {
    std::string verdict = setup.meets_limit ? "yes" : setup.kept_up ? "no" : "no, fell behind";
    if (purchase.choice == table.rows.size()) verdict = "yes, cheapest";
    table.rows.push_back(
        {{verdict, setup.name, setup.spindles > 0 ? std::to_string(setup.spindles) : "-",
          GibText(setup.flash_gib), GibText(setup.dram_gib), FormatNumber(setup.price),
          FormatNumber(setup.watts), FormatNumber(setup.ops_per_second),
          FormatLatency(1e3 * setup.p99_ms)},
         setup.config});
  }
  if (pricing.data_bytes > 0) {
    table.notes.push_back(fmt::format(
        "The run had {} of data. Flash, DRAM and disk space are priced in the same proportions for "
        "{} (--priced_data_size); the numbers of devices and the requests are as run.",
        GibText(static_cast<double>(steps[0]->stored_bytes) / kGiB),
        FormatSize(pricing.data_bytes)));
  }
  const Prices& prices = pricing.prices;
  table.notes.push_back(fmt::format(
      "Assumed: a GiB costs {} on disk, {} on flash and {} in DRAM, and each disk {} more "
      "(--price_*). A disk draws {} W, a flash device {} W and a GiB of DRAM {} W (--watts_*). The "
      "server and the log's device are left out, and a real device counts as one.",
      prices.disk_per_gib, prices.flash_per_gib, prices.dram_per_gib, pricing.price_of_spindle,
      pricing.watts_of_spindle, pricing.watts_of_flash_device, pricing.watts_of_dram_gib));
  return table;
}

}  // namespace

void AddPrices(Results& results) {
  if (results.setup.pricing.p99_limit_ms <= 0) return;
  const std::vector<PartResults> parts = PartsOf(results);
  for (StepResult& step : results.steps) {
    if (parts[step.part].steps.empty()) continue;
    const PricedSetup setup = PriceOf(step, *parts[step.part].steps[0], results.setup.pricing);
    step.figures.insert(step.figures.end(), {{"price", setup.price}, {"watts", setup.watts}});
  }
}

std::optional<Purchase> ChoosePurchase(const PartResults& part) {
  const Pricing& pricing = part.all.setup.pricing;
  // After a failure, a cheaper set-up may not have had its turn.
  if (pricing.p99_limit_ms <= 0 || !part.all.failure.empty()) return std::nullopt;
  Purchase purchase = {.setups = PriceAll(part.steps, pricing)};
  if (purchase.setups.empty()) return std::nullopt;
  const auto choice = std::ranges::find(purchase.setups, true, &PricedSetup::meets_limit);
  if (choice != purchase.setups.end()) purchase.choice = choice - purchase.setups.begin();
  const std::string doubt = DoubtAbout(purchase, part, pricing);
  if (!doubt.empty()) purchase.choice.reset();
  purchase.answer =
      doubt.empty() ? AnswerOf(purchase, part, pricing) : "No verdict: " + doubt + ".";
  purchase.table = TableOf(purchase, part.steps, pricing);
  return purchase;
}

}  // namespace warmstone
