#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "bench/families.h"
#include "bench/kv/kv_client.h"
#include "bench/kv/mixgraph.h"
#include "bench/kv/replay.h"
#include "bench/run/runner.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

struct KvContext : StepContext {
  KvFlags flags;  // A step may change them for itself.
  const MixgraphFlags& mixgraph;
  uint64_t trace_requests = 0;  // 0 means unknown.

  // db_bench's counts are for each thread, and a negative one means --num.
  ClientGroup Counted(int64_t ops_per_thread) const {
    return {run.threads, Dice(seed), run.Counted(ops_per_thread < 0 ? flags.num : ops_per_thread)};
  }
  ClientGroup TimedOrCounted(int64_t ops_per_thread) const {
    return run.duration > 0 ? clients() : Counted(ops_per_thread);
  }
  ClientGroup Readers() const { return TimedOrCounted(run.reads); }
  ClientGroup ReaderWriters() const { return TimedOrCounted(std::max(run.reads, flags.writes)); }
};

enum class Background { kNone, kWriter };

// Each client gets a copy of `request`, which is as NewKvClient() takes it.
template <typename Request>
Workload KvWorkload(const KvContext& context, ClientGroup clients,
                    const std::vector<std::string>& kinds, const Request& request,
                    Background background = Background::kNone) {
  const auto shared = std::make_shared<KvShared>(context, context.flags);
  Workload workload =
      clients.Make(kinds, [&](uint64_t seed) { return NewKvClient(shared, seed, request); });
  if (background == Background::kWriter) {
    const auto write = [](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) {
      return client.Put(client.ChosenKey(), outcome);
    };
    workload.background.push_back(NewKvClient(shared, clients.seeds.Next(), write));
  }
  return workload;
}

enum class KeyOrder {
  kSequential,
  kShuffled,  // Every key once.
  kUniform,
  kChosen,  // As the key distribution says.
};

// The keys that one client writes or deletes.
struct KeySequence {
  std::string_view Next(KvClient& client) {
    if (order == KeyOrder::kSequential) return client.Key(taken++);
    if (order == KeyOrder::kShuffled) return client.Key((*shuffle)(taken++ % client.key_count()));
    if (order == KeyOrder::kUniform) return client.Key(client.dice().Below(client.key_count()));
    return client.ChosenKey();
  }

  KeyOrder order;
  std::optional<Permutation> shuffle;
  uint64_t taken = 0;
};

template <KeyOrder kOrder>
Result<Workload> Write(KvContext& context) {
  const int64_t count = context.flags.writes;
  const bool random = kOrder == KeyOrder::kUniform || kOrder == KeyOrder::kChosen;
  ClientGroup clients = random ? context.TimedOrCounted(count) : context.Counted(count);
  KeySequence keys = {kOrder};
  if (kOrder == KeyOrder::kShuffled) {  // A second thread would repeat the keys.
    clients.limits.total_ops /= std::exchange(clients.count, 1);
    keys.shuffle.emplace(context.flags.num, Dice(context.seed).Next());
  }
  const auto write = [keys](KvClient& client, uint64_t most_ops, Outcome& outcome) mutable {
    outcome.tally.ops = std::min<uint64_t>(most_ops, client.flags().batch_size);
    if (outcome.tally.ops == 1) return client.Put(keys.Next(client), outcome);
    return client.PutBatch(
        outcome.tally.ops, [&] { return keys.Next(client); }, outcome);
  };
  return KvWorkload(context, clients, {"write"}, write);
}

// For the fills whose writes are slow: a thousandth of --num, unless --writes is given.
Result<Workload> WriteFew(KvContext& context) {
  KvFlags& flags = context.flags;
  if (flags.writes < 0) flags.writes = std::max<int64_t>(flags.num / 1000, 1);
  return Write<KeyOrder::kUniform>(context);
}

Result<Workload> FillSync(KvContext& context) {
  context.flags.sync = true;
  return WriteFew(context);
}

Result<Workload> FillLarge(KvContext& context) {
  context.flags.value_size = 100'000;
  return WriteFew(context);
}

Result<Workload> FillInBatches(KvContext& context) {
  context.flags.batch_size = 1000;
  return Write<KeyOrder::kSequential>(context);
}

template <KeyOrder kOrder>
Result<Workload> DeleteKeys(KvContext& context) {
  KeySequence keys = {kOrder};
  const auto erase = [keys](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) mutable {
    Status status = client.Delete(keys.Next(client), outcome);
    outcome.tally.bytes = 0;  // db_bench gives deletes no MB/s.
    return status;
  };
  const int64_t count = context.flags.deletes;
  const bool random = kOrder == KeyOrder::kChosen;
  return KvWorkload(context, random ? context.TimedOrCounted(count) : context.Counted(count),
                    {"delete"}, erase);
}

template <Background kBackground>
Result<Workload> Read(KvContext& context) {
  const auto read = [](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) {
    return client.Get(client.ChosenKey(), outcome);
  };
  return KvWorkload(context, context.Readers(), {"read"}, read, kBackground);
}

// Keys that are a byte longer lie among the others, and none of them exists.
Result<Workload> ReadMissing(KvContext& context) {
  ++context.flags.key_size;
  return Read<Background::kNone>(context);
}

template <Background kBackground>
Result<Workload> Seek(KvContext& context) {
  const auto seek = [](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) {
    return client.table()
        .Seek(client.ChosenKey(), client.flags().seek_nexts, outcome.tally)
        .status();
  };
  return KvWorkload(context, context.Readers(), {"seek"}, seek, kBackground);
}

Result<Workload> MultiRead(KvContext& context) {
  std::vector<std::string> keys;
  std::vector<std::string_view> views;
  const auto read = [keys, views](KvClient& client, uint64_t most_ops, Outcome& outcome) mutable {
    outcome.tally.ops = std::min<uint64_t>(most_ops, client.flags().batch_size);
    keys.resize(outcome.tally.ops);
    for (std::string& key : keys) key = client.ChosenKey();
    views.assign(keys.begin(), keys.end());
    return client.table().MultiGet(views, outcome.tally);
  };
  return KvWorkload(context, context.Readers(), {"read"}, read);
}

// A row for each request.
template <WalkDirection kDirection>
constexpr auto kWalk = [](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) {
  const Result<bool> found = client.table().Walk(kDirection, outcome.tally);
  if (!found.value_or(false)) outcome.tally.ops = 0;
  return found.status();
};

template <WalkDirection kDirection>
Result<Workload> Scan(KvContext& context) {
  return KvWorkload(context, context.Counted(context.run.reads), {"read"}, kWalk<kDirection>);
}

Result<Workload> ScanOnce(KvContext& context) {
  const ClientGroup one = {.limits = {.total_ops = static_cast<uint64_t>(context.flags.num)}};
  return KvWorkload(context, one, {"read"}, kWalk<WalkDirection::kForward>);
}

// Of each hundred requests, the reads come first.
Result<Workload> ReadAndWrite(KvContext& context) {
  int64_t made = 0;
  const auto either = [made](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) mutable {
    const bool reads = made++ % 100 < client.flags().readwritepercent;
    const std::string_view key = client.ChosenKey();
    outcome.kind = reads ? 0 : 1;
    Status status = reads ? client.Get(key, outcome) : client.Put(key, outcome);
    outcome.tally.bytes = 0;  // db_bench gives this step no MB/s, and scripts count fields.
    return status;
  };
  return KvWorkload(context, context.ReaderWriters(), {"read", "write"}, either);
}

Result<Workload> Update(KvContext& context) {
  const auto update = [](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) {
    const std::string_view key = client.ChosenKey();
    WARMSTONE_RETURN_IF_ERROR(client.Get(key, outcome));
    return client.Put(key, outcome);
  };
  return KvWorkload(context, context.ReaderWriters(), {"update"}, update);
}

Result<Workload> Transact(KvContext& context) {
  std::vector<std::string> keys(context.flags.transaction_sets);
  const auto update = [keys](KvClient& client, uint64_t /*most_ops*/, Outcome& outcome) mutable {
    for (std::string& key : keys) key = client.ChosenKey();
    std::ranges::sort(keys);
    return client.table().Transact(keys, client.Value(client.flags().value_size), outcome.tally);
  };
  return KvWorkload(context, context.ReaderWriters(), {"update"}, update);
}

Result<Workload> Mixgraph(KvContext& context) {
  return NewMixgraphWorkload(context, context.flags, context.mixgraph, context.Readers());
}

Result<Workload> FillFromTrace(KvContext& context) { return NewTraceFill(context, context.flags); }

Result<Workload> Replay(KvContext& context) {
  Result<Workload> workload = NewReplay(context, context.flags);
  if (workload.ok()) workload->expected_ops = context.trace_requests;
  return workload;
}

std::string Found(const Tally& tally) {
  return fmt::format("({} of {} found)", tally.found, tally.lookups);
}

std::string FoundInAll(const Measurement& measurement) { return Found(measurement.total); }

// As in db_bench, the next three speak of one thread.
std::string FoundByOne(const Measurement& measurement) { return Found(measurement.clients[0]); }

std::string ReadsAndWrites(const Measurement& measurement) {
  const Tally& tally = measurement.clients[0];
  return fmt::format("( reads:{} writes:{} total:{} found:{})", tally.lookups,
                     tally.ops - tally.lookups, tally.ops, tally.found);
}

std::string Updates(const Measurement& measurement) {
  const Tally& tally = measurement.clients[0];
  return fmt::format("( updates:{} found:{})", tally.ops, tally.found);
}

struct KvStep {
  std::string_view name;
  StepRole role;
  std::string_view help;
  Result<Workload> (*make_workload)(KvContext& context);
  std::string (*summarize)(const Measurement& measurement) = nullptr;
  bool sequential = false;
};

using enum StepRole;

constexpr auto kKvSteps = std::to_array<KvStep>({
    {"fillseq", kFill, "Write the keys in order, into a new database",
     Write<KeyOrder::kSequential>},
    {"fillrandom", kFill, "Write random keys into a new database; 63% come to exist",
     Write<KeyOrder::kUniform>},
    {"filluniquerandom", kFill, "Write each key once, in random order, into a new database",
     Write<KeyOrder::kShuffled>},
    {"fillbatch", kFill, "fillseq, in batches of a thousand", FillInBatches},
    {"fillsync", kFill, "fillrandom, with --num/1000 durable writes", FillSync},
    {"fill100K", kFill, "fillrandom, with --num/1000 values of 100,000 bytes", FillLarge},
    {"overwrite", kWrite, "Write random keys", Write<KeyOrder::kChosen>},
    {"deleteseq", kWrite, "Delete the keys in order", DeleteKeys<KeyOrder::kSequential>, nullptr,
     true},
    {"deleterandom", kWrite, "Delete random keys", DeleteKeys<KeyOrder::kChosen>, nullptr, true},
    {"readrandom", kRead, "Get random keys", Read<Background::kNone>, FoundByOne},
    {"readmissing", kRead, "Get random keys that do not exist", ReadMissing, FoundByOne},
    {"readseq", kRead, "Scan from the first key", Scan<WalkDirection::kForward>, nullptr, true},
    {"readreverse", kRead, "Scan back from the last key", Scan<WalkDirection::kBackward>, nullptr,
     true},
    {"readtocache", kRead, "Scan --num keys once, with one thread", ScanOnce, nullptr, true},
    {"multireadrandom", kRead, "Get --batch_size random keys at a time", MultiRead, FoundByOne},
    {"seekrandom", kRead, "Seek to random keys, and read --seek_nexts rows",
     Seek<Background::kNone>, FoundByOne},
    {"readwhilewriting", kRead, "readrandom, while one more thread writes",
     Read<Background::kWriter>, FoundByOne},
    {"seekrandomwhilewriting", kRead, "seekrandom, while one more thread writes",
     Seek<Background::kWriter>, FoundByOne},
    {"readrandomwriterandom", kRead, "Get --readwritepercent, and write the rest", ReadAndWrite,
     ReadsAndWrites},
    {"updaterandom", kRead, "Get a random key and write it back", Update, Updates},
    {"randomtransaction", kRead, "Read and write --transaction_sets random keys in a transaction",
     Transact, FoundInAll},
    {"mixgraph", kRead, "Gets, Puts and scans by a model of a social graph", Mixgraph},
    {"filltrace", kFill, "Write the objects that --trace expects, into a new database",
     FillFromTrace},
    {"replay", kRead, "Make each request in --trace", Replay, FoundInAll, true},
});

// In the order of KeyDistribution.
std::vector<std::string_view> KeyDistributionNames() {
  return {"uniform", "zipf", "latest", "hotspot"};
}

class KvFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override {
    constexpr int64_t kMostBatchKeys = 1 << 24;
    constexpr Range<double> kFraction = {0, 1};

    KeyChoice& keys = flags_.key_choice;
    flags.Group("Key-value workload");
    flags.Integer("num", flags_.num, {.least = 1}, "Keys in the key space");
    flags.Integer("writes", flags_.writes, {.least = std::numeric_limits<int64_t>::min()},
                  "Writes by each thread; -1 means --num");
    flags.Integer("deletes", flags_.deletes, {.least = std::numeric_limits<int64_t>::min()},
                  "Deletes by each thread; -1 means --num");
    flags.Integer("num_column_families", flags_.num_column_families, {1, kMaxTables},
                  "Tables that the keys are spread over");
    flags.Bool("sync", flags_.sync, "Make every write durable");
    flags.Bool("disable_wal", flags_.disable_wal, "Write no log");
    flags.Size("key_size", flags_.key_size, {1, kMaxKeyBytes}, "Bytes in a key");
    flags.Size("value_size", flags_.value_size, {0, kMaxValueBytes}, "Bytes in a value");
    flags.Real("compression_ratio", flags_.compression_ratio, kFraction,
               "The share of a value that is left after compression");
    flags.Integer("batch_size", flags_.batch_size, {1, kMostBatchKeys},
                  "Keys in each write batch or multi-get");
    flags.Integer("readwritepercent", flags_.readwritepercent, {0, 100},
                  "Reads among readrandomwriterandom's operations");
    flags.Integer("seek_nexts", flags_.seek_nexts, {}, "Rows read after each seek");
    flags.Integer("transaction_sets", flags_.transaction_sets, {1, 9999},
                  "Keys in each transaction of randomtransaction");
    flags.Size("benchmark_write_rate_limit", flags_.benchmark_write_rate_limit, {},
               "Bytes written a second, by all threads together; 0 is unlimited");
    flags.Choice("key_dist", key_dist_, KeyDistributionNames(), "Which keys are asked for");
    flags.Real("zipf_theta", keys.zipf_theta, {}, "Skew of zipf and latest; 0 is uniform");
    flags.Real("hotspot_data_fraction", keys.hotspot_data_fraction, kFraction,
               "The share of the keys that is hot");
    flags.Real("hotspot_op_fraction", keys.hotspot_op_fraction, kFraction,
               "The share of the operations that goes to them");
    flags.Integer("hot_set", hot_set_, {}, "Picks which keys are hot; --seed does not");
    flags.Text("trace", flags_.trace, "FILE",
               "For filltrace and replay: one key index a line, oracleGeneral or a Twitter trace, "
               "plain or zstd; - is the standard input");
    flags.Integer("trace_limit", flags_.trace_limit, {}, "Use only this many requests; 0 is all");
    flags.Bool("trace_scatter", flags_.trace_scatter,
               "Shuffle the ids below --num, so that near ids are not near keys");
    ycsb_->AddFlags(flags);
    mixgraph_.AddTo(flags);
  }

  std::vector<Step> Steps() const override {
    std::vector<Step> steps;
    for (const KvStep& step : kKvSteps) {
      const auto make_workload = [this, &step](const StepContext& context) -> Result<Workload> {
        WARMSTONE_RETURN_IF_ERROR(
            ProvideTables(context.testbed.engine(), flags_.num_column_families));
        KvContext own = {context, flags_, mixgraph_, trace_requests_};
        return step.make_workload(own);
      };
      steps.push_back({step.name, step.role, step.help, make_workload, step.summarize});
      steps.back().sequential = step.sequential;
    }
    for (Step& step : ycsb_->Steps()) steps.push_back(std::move(step));
    for (Step& step : steps) step.suits_peers = true;
    return steps;
  }

  FlagReach ReachOf(std::string_view flag) const override {
    constexpr auto kOfData = std::to_array<std::string_view>(
        {"num", "writes", "key_size", "value_size", "compression_ratio", "ycsb_properties", "trace",
         "trace_limit", "trace_scatter", "hot_set", "num_column_families"});
    return std::ranges::count(kOfData, flag) > 0 ? FlagReach::kData : FlagReach::kCaches;
  }

  Status Resolve(const StepUse& use) override {
    const std::vector<std::string_view> names = KeyDistributionNames();
    flags_.key_choice.distribution =
        static_cast<KeyDistribution>(std::ranges::find(names, key_dist_) - names.begin());
    flags_.key_choice.hot_set = static_cast<uint64_t>(hot_set_);
    if ((flags_.sync || use.Count("fillsync") > 0) && flags_.disable_wal) {
      return InvalidArgument(std::string(flags_.sync ? "--sync" : "fillsync") +
                             " needs the log that --disable_wal switches off");
    }
    if (use.Count("mixgraph") > 0) WARMSTONE_RETURN_IF_ERROR(mixgraph_.Check(flags_.num));
    WARMSTONE_RETURN_IF_ERROR(CheckTraceFlags(flags_, use));
    return ycsb_->Resolve(use);
  }

  Result<std::string> Prepare(const StepUse& use) override {
    WARMSTONE_ASSIGN_OR_RETURN(const TraceSurvey survey, CheckTraceFile(flags_, use));
    trace_requests_ = survey.requests;
    const auto uses_sizes = [&use](const KvStep& step) {
      return use.Count(step.name) > 0 && step.name != "filltrace" &&
             (step.name != "replay" || use.Count("filltrace") == 0);
    };
    std::string lines = std::ranges::any_of(kKvSteps, uses_sizes) ? HeaderLines() : "";
    if (const int headings = survey.headings_skipped; trace_requests_ > 0) {
      lines += fmt::format("Trace:      {} in {}{}\n", survey.Description(),
                           EscapeForTerminal(flags_.trace),
                           headings > 0 ? fmt::format(", after {} heading(s)", headings) : "");
    }
    const Result<std::string> more = ycsb_->Prepare(use);
    return more.ok() ? lines + *more : more;
  }

 private:
  // As in db_bench.
  std::string HeaderLines() const {
    const double mebirows = static_cast<double>(flags_.num) / kMiB;
    const auto key_bytes = static_cast<double>(flags_.key_size);
    const auto value_bytes = static_cast<double>(flags_.value_size);
    const double compressed_bytes = value_bytes * flags_.compression_ratio;
    return fmt::format(
        "Keys:       {} bytes each\n"
        "Values:     {} bytes each ({:.0f} bytes after compression)\n"
        "Entries:    {}\n"
        "RawSize:    {:.1f} MB (estimated)\n"
        "FileSize:   {:.1f} MB (estimated)\n"
        "Write rate: {} bytes/second\n",
        flags_.key_size, flags_.value_size, compressed_bytes, flags_.num,
        (key_bytes + value_bytes) * mebirows, (key_bytes + compressed_bytes) * mebirows,
        flags_.benchmark_write_rate_limit);
  }

  KvFlags flags_;
  MixgraphFlags mixgraph_;
  const std::unique_ptr<Family> ycsb_ = NewYcsbFamily(flags_);
  std::string key_dist_ = "uniform";
  int64_t hot_set_ = 0;
  uint64_t trace_requests_ = 0;
};

}  // namespace

std::unique_ptr<Family> NewKvFamily() { return std::make_unique<KvFamily>(); }

}  // namespace warmstone
