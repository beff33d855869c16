#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "bench/families.h"
#include "bench/kv/kv_client.h"
#include "bench/report/results.h"
#include "bench/ycsb/user_table.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/mutex.h"
#include "util/text.h"

namespace warmstone {
namespace {

// YCSB's "zipfian" ranks this many items, whatever the table's size, and hashes them onto it.
constexpr uint64_t kScrambledItems = 10'000'000'000;
constexpr double kYcsbTheta = 0.99;

enum YcsbOperation : size_t { kYcsbRead, kYcsbUpdate, kYcsbInsert, kYcsbScan, kYcsbModify };

// Numbers new records, and knows how many from the first on are all stored. Safe from many threads.
class InsertCounter {
 public:
  explicit InsertCounter(uint64_t count) : next_(count), stored_(count) {}

  uint64_t Begin() {
    const MutexLock lock(mutex_);
    under_way_.insert(next_);
    return next_++;
  }
  void Finish(uint64_t index) {
    const MutexLock lock(mutex_);
    under_way_.erase(index);
    stored_ = under_way_.empty() ? next_ : *under_way_.begin();
  }
  uint64_t stored() const { return stored_; }

 private:
  Mutex mutex_;
  uint64_t next_ GUARDED_BY(mutex_);
  std::set<uint64_t> under_way_ GUARDED_BY(mutex_);  // At most one for each client.
  std::atomic<uint64_t> stored_;
};

// What the clients of one run have in common.
struct YcsbShared {
  YcsbShared(YcsbProperties given, uint64_t stored_records)
      : properties(std::move(given)),
        loaded(properties.recordcount),
        ranks(properties.requestdistribution == "latest" ? stored_records : kScrambledItems,
              kYcsbTheta),
        scan_lengths(properties.scanlengthdistribution, properties.minscanlength,
                     properties.maxscanlength),
        mix({properties.readproportion, properties.updateproportion, properties.insertproportion,
             properties.scanproportion, properties.readmodifywriteproportion}),
        inserts(stored_records) {}

  uint64_t DrawIndex(Dice& dice) {
    const std::string_view distribution = properties.requestdistribution;
    if (distribution == "zipfian") return YcsbHash(ranks.Draw(dice)) % loaded;
    if (distribution == "latest") return inserts.stored() - 1 - ranks.Draw(dice);
    if (distribution == "sequential") return turn++ % loaded;
    if (distribution == "hotspot") {
      const auto hot =
          static_cast<uint64_t>(static_cast<double>(loaded) * properties.hotspotdatafraction);
      const bool cold = hot < loaded && dice.Fraction() >= properties.hotspotopnfraction;
      return cold ? hot + dice.Below(loaded - hot) : dice.Below(hot);
    }
    return dice.Below(loaded);
  }

  const YcsbProperties properties;
  const uint64_t loaded;
  const ZipfSampler ranks;
  const LengthChooser scan_lengths;
  const WeightedChoice mix;
  InsertCounter inserts;
  std::atomic<uint64_t> turn = 0;
};

class YcsbClient final : public Client {
 public:
  YcsbClient(std::shared_ptr<YcsbShared> shared, std::unique_ptr<KvConnection> table,
             RecordMaker maker, uint64_t seed)
      : shared_(std::move(shared)),
        table_(std::move(table)),
        maker_(std::move(maker)),
        dice_(seed) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    outcome.kind = shared_->mix.Draw(dice_);
    ++counts_[outcome.kind];
    if (outcome.kind == kYcsbInsert) return Insert(outcome.tally);
    const std::string key = YcsbKey(shared_->properties, shared_->DrawIndex(dice_));
    if (outcome.kind == kYcsbScan) {
      return table_->Seek(key, shared_->scan_lengths.Draw(dice_), outcome.tally).status();
    }
    if (outcome.kind == kYcsbUpdate && shared_->properties.writeallfields) {
      return Put(key, maker_.New(dice_), outcome.tally);
    }
    if (outcome.kind == kYcsbRead) return table_->Get(key, outcome.tally);

    // A record is one value, so changing one field starts with a read too.
    std::string_view stored;
    WARMSTONE_RETURN_IF_ERROR(table_->Get(key, outcome.tally, &stored));
    if (outcome.tally.found == 0) return {};
    if (shared_->properties.writeallfields) return Put(key, maker_.New(dice_), outcome.tally);
    std::string record(stored);
    WARMSTONE_RETURN_IF_ERROR(maker_.ChangeOneField(record, dice_));
    return Put(key, record, outcome.tally);
  }

  uint64_t count(size_t operation) const { return counts_[operation]; }

 private:
  Status Put(std::string_view key, std::string_view record, Tally& tally) const {
    tally.bytes += key.size() + record.size();
    return table_->Put(key, record);
  }

  Status Insert(Tally& tally) {
    const uint64_t index = shared_->inserts.Begin();
    WARMSTONE_RETURN_IF_ERROR(Put(YcsbKey(shared_->properties, index), maker_.New(dice_), tally));
    shared_->inserts.Finish(index);
    return {};
  }

  const std::shared_ptr<YcsbShared> shared_;
  const std::unique_ptr<KvConnection> table_;
  RecordMaker maker_;
  Dice dice_;
  std::array<uint64_t, kYcsbModify + 1> counts_ = {};
};

struct YcsbStep {
  std::string_view name;
  char letter;
  std::string_view help;
};

constexpr std::array kYcsbSteps = {
    YcsbStep{"ycsba", 'a', "YCSB A: half reads, half updates"},
    YcsbStep{"ycsbb", 'b', "YCSB B: 95% reads, 5% updates"},
    YcsbStep{"ycsbc", 'c', "YCSB C: only reads"},
    YcsbStep{"ycsbd", 'd', "YCSB D: 95% reads of the latest records, 5% inserts"},
    YcsbStep{"ycsbe", 'e', "YCSB E: 95% scans of up to 100 records, 5% inserts"},
    YcsbStep{"ycsbf", 'f', "YCSB F: half reads, half read-modify-writes"},
    YcsbStep{"ycsb", '-', "The YCSB workload in --ycsb_properties"},
};

class YcsbFamily final : public Family {
 public:
  explicit YcsbFamily(const KvFlags& kv) : kv_(kv) {}

  void AddFlags(FlagSet& flags) override {
    flag_set_ = &flags;
    flags.Text("ycsb_properties", files_, "FILE,...",
               "YCSB's properties files, laid in turn over each YCSB step's own values");
  }

  std::vector<Step> Steps() const override {
    std::vector<Step> steps;
    for (const YcsbStep& step : kYcsbSteps) {
      const auto load = [this, &step](const StepContext& context) {
        return LoadYcsbTable(context.testbed.engine(), workloads_.at(step.letter),
                             kv_.compression_ratio);
      };
      steps.push_back(
          {.name = step.name,
           .help = step.help,
           .make_workload = std::bind_front(&YcsbFamily::MakeWorkload, this, step.letter),
           .load = load});
    }
    return steps;
  }

  Status Resolve(const StepUse& use) override {
    if (files_.empty() && use.Count("ycsb") > 0) {
      return InvalidArgument("ycsb needs --ycsb_properties=FILE; ycsba to ycsbf need none");
    }
    for (const std::string_view path : Split(files_, ',')) {
      if (!path.empty()) WARMSTONE_RETURN_IF_ERROR(overrides_.Read(std::string(path)));
    }
    for (const YcsbStep& step : kYcsbSteps) {
      if (use.Count(step.name) == 0) continue;
      Result<YcsbProperties> properties = overrides_.Over(CoreYcsbWorkload(step.letter));
      if (!properties.ok()) return InvalidArgument(files_ + ": " + properties.status().message());
      if (properties->recordcount == 0 || flag_set_->given("num"))
        properties->recordcount = kv_.num;
      workloads_[step.letter] = *std::move(properties);
    }
    return {};
  }

  Result<std::string> Prepare(const StepUse& /*use*/) override {
    if (workloads_.empty()) return std::string();
    for (const std::string& warning : overrides_.warnings()) PrintDiagnostic("warning", warning);
    const YcsbProperties& table = workloads_.begin()->second;
    return fmt::format("YCSB:       {} records of {} fields, each of {}{} bytes\n",
                       table.recordcount, table.fieldcount,
                       table.fieldlengthdistribution == "constant" ? "" : "up to ",
                       table.fieldlength);
  }

 private:
  Result<Workload> MakeWorkload(char letter, const StepContext& context) const {
    const YcsbProperties& properties = workloads_.at(letter);
    KvEngine& engine = context.testbed.engine();
    WARMSTONE_RETURN_IF_ERROR(engine.ProvideTable(kYcsbTable));
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t stored,
                               CountYcsbRecords(*engine.Connect(kYcsbTable, {}), properties));
    const auto shared = std::make_shared<YcsbShared>(
        properties, std::max<uint64_t>(stored, properties.recordcount));

    ClientGroup group = context.clients();
    const bool file_limits = properties.operationcount > 0 || properties.maxexecutiontime > 0;
    if (file_limits && context.run.duration == 0 && context.run.reads < 0) {
      group.limits = {.duration = std::chrono::seconds(properties.maxexecutiontime)};
      if (properties.operationcount > 0) group.limits.total_ops = properties.operationcount;
    }
    const RecordMaker maker(properties, kv_.compression_ratio);
    const WriteOptions options = kv_.WriteOptionsFor(context);
    std::vector<const YcsbClient*> clients;
    Workload workload =
        group.Make({"read", "update", "insert", "scan", "readmodifywrite"}, [&](uint64_t seed) {
          auto client = std::make_unique<YcsbClient>(shared, engine.Connect(kYcsbTable, options),
                                                     maker, seed);
          clients.push_back(client.get());
          return client;
        });
    workload.annotate = [clients, kinds = workload.request_kinds](StepResult& result) {
      result.summary = "(";
      for (size_t kind = 0; kind < kinds.size(); ++kind) {
        uint64_t count = 0;
        for (const YcsbClient* client : clients) count += client->count(kind);
        if (count > 0) result.summary += " " + kinds[kind] + ":" + std::to_string(count);
      }
      const Tally& total = result.measurement.total;
      result.summary += fmt::format(", {} of {} found)", total.found, total.lookups);
    };
    return workload;
  }

  const KvFlags& kv_;
  const FlagSet* flag_set_ = nullptr;  // It lasts until Resolve().
  std::string files_;
  YcsbOverrides overrides_;
  std::map<char, YcsbProperties> workloads_;  // Those that are to run.
};

}  // namespace

std::unique_ptr<Family> NewYcsbFamily(const KvFlags& kv) {
  return std::make_unique<YcsbFamily>(kv);
}

}  // namespace warmstone
