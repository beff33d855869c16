#include "bench/ycsb/workload.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "bench/report/results.h"
#include "bench/ycsb/user_table.h"
#include "util/errors.h"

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
    const std::lock_guard lock(mutex_);
    under_way_.insert(next_);
    return next_++;
  }
  void Finish(uint64_t index) {
    const std::lock_guard lock(mutex_);
    under_way_.erase(index);
    stored_ = under_way_.empty() ? next_ : *under_way_.begin();
  }
  uint64_t stored() const { return stored_; }

 private:
  std::mutex mutex_;
  uint64_t next_;
  std::set<uint64_t> under_way_;  // At most one for each client.
  std::atomic<uint64_t> stored_;
};

// What the clients of one run have in common.
struct YcsbShared {
  YcsbShared(const YcsbRun& run, uint64_t stored_records)
      : properties(run.properties),
        loaded(properties.recordcount),
        ranks(properties.requestdistribution == "latest" ? stored_records : kScrambledItems,
              kYcsbTheta),
        scan_lengths(properties.scanlengthdistribution, properties.minscanlength,
                     properties.maxscanlength),
        mix({properties.readproportion, properties.updateproportion, properties.insertproportion,
             properties.scanproportion, properties.readmodifywriteproportion}),
        inserts(stored_records) {}

  uint64_t DrawIndex(RandomStream& random) {
    const std::string_view distribution = properties.requestdistribution;
    if (distribution == "zipfian") return YcsbHash(ranks.Draw(random)) % loaded;
    if (distribution == "latest") return inserts.stored() - 1 - ranks.Draw(random);
    if (distribution == "sequential") return turn++ % loaded;
    if (distribution == "hotspot") {
      const auto hot =
          static_cast<uint64_t>(static_cast<double>(loaded) * properties.hotspotdatafraction);
      const bool cold = hot < loaded && random.Fraction() >= properties.hotspotopnfraction;
      return cold ? hot + random.Below(loaded - hot) : random.Below(hot);
    }
    return random.Below(loaded);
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
        random_(seed) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    outcome.kind = shared_->mix.Draw(random_);
    ++counts_[outcome.kind];
    if (outcome.kind == kYcsbInsert) return Insert(outcome.tally);
    const std::string key = YcsbKey(shared_->properties, shared_->DrawIndex(random_));
    if (outcome.kind == kYcsbScan) {
      return table_->Seek(key, shared_->scan_lengths.Draw(random_), outcome.tally).status();
    }
    if (outcome.kind == kYcsbUpdate && shared_->properties.writeallfields) {
      return Put(key, maker_.New(random_), outcome.tally);
    }
    if (outcome.kind == kYcsbRead) return table_->Get(key, outcome.tally);

    // A record is one value, so changing one field starts with a read too.
    std::string_view stored;
    WARMSTONE_RETURN_IF_ERROR(table_->Get(key, outcome.tally, &stored));
    if (outcome.tally.found == 0) return {};
    if (shared_->properties.writeallfields) return Put(key, maker_.New(random_), outcome.tally);
    std::string record(stored);
    WARMSTONE_RETURN_IF_ERROR(maker_.ChangeOneField(record, random_));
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
    WARMSTONE_RETURN_IF_ERROR(Put(YcsbKey(shared_->properties, index), maker_.New(random_), tally));
    shared_->inserts.Finish(index);
    return {};
  }

  const std::shared_ptr<YcsbShared> shared_;
  const std::unique_ptr<KvConnection> table_;
  RecordMaker maker_;
  RandomStream random_;
  std::array<uint64_t, kYcsbModify + 1> counts_ = {};
};

}  // namespace

Result<Workload> NewYcsbWorkload(KvEngine& engine, const YcsbRun& run) {
  WARMSTONE_RETURN_IF_ERROR(engine.ProvideTable(kYcsbTable));
  const Result<uint64_t> stored = CountYcsbRecords(*engine.Connect(kYcsbTable, {}), run.properties);
  if (!stored.ok()) return stored.status();
  const auto shared =
      std::make_shared<YcsbShared>(run, std::max<uint64_t>(*stored, run.properties.recordcount));

  Workload workload = {.request_kinds = {"read", "update", "insert", "scan", "readmodifywrite"}};
  const RecordMaker maker(run.properties, run.compression_ratio);
  RandomStream seeds(run.seed);
  std::vector<const YcsbClient*> clients;
  for (int64_t i = 0; i < run.clients; ++i) {
    auto client = std::make_unique<YcsbClient>(
        shared, engine.Connect(kYcsbTable, run.write_options), maker, seeds.Next());
    clients.push_back(client.get());
    workload.clients.push_back(std::move(client));
  }
  workload.annotate = [clients, kinds = workload.request_kinds](StepResult& result) {
    result.summary = "(";
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
      uint64_t count = 0;
      for (const YcsbClient* client : clients) count += client->count(kind);
      if (count > 0) result.summary += " " + kinds[kind] + ":" + std::to_string(count);
    }
    const Tally& total = result.measurement.total;
    result.summary +=
        ", " + std::to_string(total.found) + " of " + std::to_string(total.lookups) + " found)";
  };
  return workload;
}

}  // namespace warmstone
