#include "db/advisor/advise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr size_t kMaxAskedSizes = 64;
constexpr uint64_t kMaxFlashBytes = kMaxFlashDevices * kMaxFlashDeviceBytes;
constexpr size_t kLadderRungs = 10;
// Flash pays while a hundredth more of the data saves this many hundredths of the disk's work.
// Just under one, so that data which is read evenly is cached whole.
constexpr double kLeastWorthwhileSlope = 0.75;
constexpr double kLeastWorthwhileSaving = 0.05;
// Of the disk's work without flash. Two replays of one sample differ by about this much.
constexpr double kMostHarmOfPolicy = 0.02;
constexpr double kTraceOfWork = 0.01;

double InGiB(uint64_t bytes) { return static_cast<double>(bytes) / kGiB; }
std::string AsPercent(double share) { return std::to_string(std::lround(share * 100)) + "%"; }

// One for each of the sample's tables. A table that has been dropped is nobody's load any more.
std::vector<TableFacts> FactsFor(const Sample& sample, std::span<const TableFacts> tables) {
  std::map<std::string_view, const TableFacts*> by_name;
  for (const TableFacts& table : tables) {
    by_name[std::string_view(table.name).substr(0, kMaxSampledNameBytes)] = &table;
  }
  std::vector<TableFacts> facts(sample.tables.size());
  for (size_t i = 1; i < facts.size(); ++i) {
    const auto found = by_name.find(sample.tables[i].name);
    facts[i] = found != by_name.end() ? *found->second : TableFacts{.placed = true};
  }
  return facts;
}

void MissNoMoreThan(const Simulation& smaller, Simulation& larger) {
  larger.work_ratio = std::min(larger.work_ratio, smaller.work_ratio);
  for (double Forecast::*figure :
       {&Forecast::disk_reads_per_get, &Forecast::cursor_disk_reads, &Forecast::miss_ratio,
        &Forecast::cursor_miss_ratio, &Forecast::scan_miss_ratio}) {
    larger.forecast.*figure = std::min(larger.forecast.*figure, smaller.forecast.*figure);
  }
}

// The tables' miss ratios in a replay are raw, and its total has since been corrected. So the odds
// of a miss are scaled alike for all until they agree with it, which spares a table that always
// misses or never does.
std::vector<double> MissRatiosOfTables(const Simulation& simulation,
                                       std::span<const double> read_shares) {
  std::vector<double> ratios(read_shares.size());
  const auto total_with = [&](double weight_of_miss) {
    double total = 0;
    for (size_t i = 0; i < ratios.size(); ++i) {
      const TableOutcome& table = simulation.tables[i];
      // Without a trace of each, there would be no odds to scale.
      const double missed = (table.missed_work + kTraceOfWork) * weight_of_miss;
      const double saved = (table.work - table.missed_work + kTraceOfWork) * (1 - weight_of_miss);
      ratios[i] = missed / (missed + saved);
      total += ratios[i] * read_shares[i];
    }
    return total;
  };
  double weight = 0;
  for (int bit = 1; bit <= std::numeric_limits<double>::digits; ++bit) {
    const double more = weight + std::ldexp(1.0, -bit);
    if (total_with(more) <= simulation.work_ratio) weight = more;
  }
  total_with(weight);
  return ratios;
}

class Advisor {
 public:
  Advisor(const Sample& sample, std::span<const TableFacts> tables, const AdviceOptions& options)
      : sample_(sample), options_(options), facts_(FactsFor(sample, tables)) {
    for (const TableFacts& table : tables) {
      advice_.data_bytes += table.bytes;
      if (table.placed) placed_bytes_ += table.bytes;
    }
    whole_bytes_ = forecaster_.whole_bytes() > 0 ? forecaster_.whole_bytes()
                                                 : static_cast<double>(advice_.data_bytes);
  }

  Advice Run() {
    advice_.gets = forecaster_.totals().gets;
    advice_.seconds = forecaster_.seconds();
    advice_.sampled_reads = sample_.reads.size();
    advice_.all_flash_cost = InGiB(advice_.data_bytes) * options_.prices.flash_per_gib;
    advice_.without_flash = Priced(without_flash_.forecast);
    SimulateSizes();
    const Simulation& best = Recommend();
    advice_.recommended = Priced(best.forecast);
    for (const uint64_t bytes : ShownSizes()) {
      advice_.forecasts.push_back(Priced(by_size_.at(bytes).forecast));
    }
    JudgeSample();
    AdviseOnTables(best);
    AddHints(best);
    return std::move(advice_);
  }

 private:
  Forecast Priced(Forecast forecast) const {
    const Prices& prices = options_.prices;
    forecast.cost = InGiB(advice_.data_bytes - placed_bytes_) * prices.disk_per_gib +
                    InGiB(forecast.flash_bytes + placed_bytes_) * prices.flash_per_gib +
                    InGiB(forecast.index_bytes) * prices.dram_per_gib;
    return forecast;
  }

  // 4, 6, 8, 12 MiB and so on, up to the first that holds all there is to read, even by a scan.
  std::vector<uint64_t> Candidates() const {
    std::vector<uint64_t> sizes = {kMinFlashDeviceBytes};
    while (static_cast<double>(sizes.back()) < whole_bytes_ * 4 / 3 &&
           sizes.back() < kMaxFlashBytes) {
      sizes.push_back(sizes.back() + std::bit_floor(sizes.back()) / 2);
    }
    return sizes;
  }

  // A replay is noisy, but more flash can always do what less does.
  void SimulateSizes() {
    std::set<uint64_t> sizes = ShownSizes();
    for (const uint64_t bytes : Candidates()) sizes.insert(bytes);
    const Simulation* smaller = nullptr;
    for (const uint64_t bytes : sizes) {
      Simulation& simulation = by_size_[bytes] = forecaster_.Simulate(bytes, index_memory_bytes_);
      if (smaller != nullptr) MissNoMoreThan(*smaller, simulation);
      smaller = &simulation;
    }
  }

  const Simulation& Recommend() const {
    const Simulation* best = &without_flash_;
    double best_gain = 0;
    for (const uint64_t bytes : Candidates()) {
      const Simulation& simulation = by_size_.at(bytes);
      const double saving = without_flash_.work_ratio - simulation.work_ratio;
      const double share = std::min(ShareOf(bytes, whole_bytes_), 1.0);
      const double gain = saving - share * kLeastWorthwhileSlope;
      if (saving < kLeastWorthwhileSaving || gain <= best_gain + 0.01) continue;
      best = &simulation;
      best_gain = gain;
    }
    return *best;
  }

  std::set<uint64_t> ShownSizes() const {
    std::set<uint64_t> sizes(options_.flash_sizes_bytes.begin(), options_.flash_sizes_bytes.end());
    if (sizes.empty()) {
      for (uint64_t bytes = std::bit_ceil(Candidates().back());
           bytes >= kMinFlashDeviceBytes && sizes.size() < kLadderRungs; bytes /= 2) {
        sizes.insert(bytes);
      }
    }
    return sizes;
  }

  void JudgeSample() {
    if (sample_.reads.size() < kEnoughSampledReads) {
      advice_.notes.push_back(
          "The sample is too small to trust: it has " + std::to_string(sample_.reads.size()) +
          " reads that DRAM did not serve, and needs " + std::to_string(kEnoughSampledReads) +
          ". Run the workload for longer. If it has run for long, DRAM is enough for it.");
      for (Forecast& forecast : advice_.forecasts) forecast.uncertain = true;
      advice_.recommended.uncertain = true;
    } else if (advice_.recommended.uncertain) {
      advice_.notes.emplace_back(
          "The sample is too small to trust at the recommended size, which the reads so far would "
          "have filled late or never. Run the workload for longer.");
    } else {
      advice_.reliable = true;
    }
  }

  void AdviseOnTables(const Simulation& best) {
    double work = 0;
    double admitted_bytes = 0;
    std::vector<size_t> order;
    for (size_t i = 0; i < facts_.size(); ++i) {
      work += without_flash_.tables[i].work;
      admitted_bytes += best.tables[i].admitted_bytes;
      if (i > 0 && without_flash_.tables[i].work > 0) order.push_back(i);
    }
    std::vector<double> read_shares;
    read_shares.reserve(facts_.size());
    for (const TableOutcome& table : without_flash_.tables) {
      read_shares.push_back(ShareOf(table.work, work));
    }
    const std::vector<double> miss_ratios = MissRatiosOfTables(best, read_shares);
    const auto density = [&](size_t i) {
      return without_flash_.tables[i].work / (static_cast<double>(facts_[i].bytes) + 1);
    };
    std::ranges::sort(order, std::greater(), density);

    const auto flash_bytes = static_cast<double>(best.forecast.flash_bytes);
    double room_bytes = flash_bytes * 3 / 4;
    // With one table, a policy has nobody to favour it over.
    const bool may_act = advice_.reliable && order.size() > 1 && flash_bytes > 0;
    // A policy also changes what the other tables get, so each is tried, on top of those before it.
    std::vector<TableFacts> advised = facts_;
    const auto adopt = [&](size_t i, CachePolicy policy) {
      advised[i].policy = policy;
      const Simulation trial =
          Forecaster(sample_, advised).Simulate(best.forecast.flash_bytes, index_memory_bytes_);
      const bool harmless = trial.work_ratio <= best.work_ratio + kMostHarmOfPolicy;
      if (!harmless) advised[i].policy = CachePolicy::kDefault;
      return harmless;
    };
    for (const size_t i : order) {
      TableAdvice table{.name = facts_[i].name,
                        .bytes = facts_[i].bytes,
                        .read_share = read_shares[i],
                        .miss_ratio = miss_ratios[i],
                        .reason = "Admission will cache what is hot in it."};
      const auto bytes = static_cast<double>(table.bytes);
      const double written_share = ShareOf(best.tables[i].admitted_bytes, admitted_bytes);
      if (facts_[i].policy != CachePolicy::kDefault) {
        table.reason = "It has the policy " + std::string(NameOf(facts_[i].policy)) + ".";
      } else if (!may_act) {
        table.reason = "Nothing speaks for a policy.";
      } else if (bytes <= room_bytes && forecaster_.coverage(i) >= 0.5 &&
                 table.read_share >= std::max(bytes / flash_bytes, 0.01) &&
                 adopt(i, CachePolicy::kKeep)) {
        room_bytes -= bytes;
        AdviseWhole(sample_.tables[i], table);
      } else if (table.miss_ratio >= 0.85 && written_share >= 0.2 && adopt(i, CachePolicy::kNone)) {
        table.action = TableAction::kExclude;
        table.reason = "It would cause " + AsPercent(written_share) +
                       " of the writes to flash, and " + AsPercent(table.miss_ratio) +
                       " of its reads would still miss.";
      }
      advice_.tables.push_back(std::move(table));
    }
    std::ranges::stable_sort(advice_.tables, std::greater(), &TableAdvice::read_share);
  }

  // For a table that earns flash for all of its bytes.
  static void AdviseWhole(const SampledTable& sampled, TableAdvice& table) {
    table.reason = "It has " + AsPercent(table.read_share) + " of the disk reads in " +
                   FormatSize(table.bytes) + ", and is read all over.";
    table.action =
        sampled.compacted_bytes / 2 > table.bytes ? TableAction::kPlace : TableAction::kKeep;
    if (table.action == TableAction::kKeep) return;
    table.reason += " Compactions have read " + FormatSize(sampled.compacted_bytes) +
                    " of it, which a cache leaves to the disk. Placed data is the only copy: never "
                    "use a device that gets wiped.";
  }

  // What would do clearly better than the recommended flash as it is set up.
  void AddHints(const Simulation& best) {
    const uint64_t bytes = best.forecast.flash_bytes;
    if (!advice_.reliable) return;
    if (bytes == 0) {
      advice_.notes.emplace_back("Flash would not help: little is read twice from the disk.");
      return;
    }
    const Simulation unbound = forecaster_.Simulate(bytes, bytes);
    if (unbound.work_ratio <= best.work_ratio - kLeastWorthwhileSaving) {
      advice_.notes.push_back("With an index_memory of " +
                              FormatSize(unbound.forecast.index_bytes) + ", " + FormatSize(bytes) +
                              " would leave " + AsPercent(unbound.work_ratio) +
                              " of the disk's work, not " + AsPercent(best.work_ratio) + ".");
    }
    if (advice_.recommended.cost >= advice_.all_flash_cost) {
      advice_.notes.emplace_back(
          "At these prices, keeping all the data on flash costs no more than the disk and this "
          "cache. That is then the only copy: never use a device that gets wiped.");
    }
  }

  const Sample& sample_;
  const AdviceOptions& options_;
  const uint64_t index_memory_bytes_ = options_.index_memory_bytes != 0
                                           ? options_.index_memory_bytes
                                           : sample_.setup.index_memory_bytes;
  const std::vector<TableFacts> facts_;
  const Forecaster forecaster_{sample_, facts_};
  const Simulation without_flash_ = forecaster_.Simulate(0, 0);
  std::map<uint64_t, Simulation> by_size_;
  uint64_t placed_bytes_ = 0;
  double whole_bytes_ = 0;
  Advice advice_;
};

}  // namespace

Status CheckAdviceOptions(const AdviceOptions& options) {
  if (options.flash_sizes_bytes.size() > kMaxAskedSizes) {
    return InvalidArgument("more than " + std::to_string(kMaxAskedSizes) + " flash sizes");
  }
  for (const uint64_t bytes : options.flash_sizes_bytes) {
    if (bytes >= kMinFlashDeviceBytes && bytes <= kMaxFlashBytes) continue;
    return InvalidArgument("a flash size of " + FormatSize(bytes) + " is not between " +
                           FormatSize(kMinFlashDeviceBytes) + " and " + FormatSize(kMaxFlashBytes));
  }
  const Prices& prices = options.prices;
  for (const double price : {prices.disk_per_gib, prices.flash_per_gib, prices.dram_per_gib}) {
    if (!std::isfinite(price) || price < 0) return InvalidArgument("a price must be 0 or more");
  }
  return ValidateFlashOptions({.index_memory_bytes = options.index_memory_bytes});
}

Result<Advice> AdviseFrom(const Sample& sample, std::span<const TableFacts> tables,
                          const AdviceOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(CheckAdviceOptions(options));
  return Advisor(sample, tables, options).Run();
}

}  // namespace warmstone
