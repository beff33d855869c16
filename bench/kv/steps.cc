#include "bench/kv/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <utility>

#include "bench/kv/clients.h"
#include "bench/kv/mixgraph.h"
#include "bench/kv/replay.h"
#include "bench/run/runner.h"
#include "bench/run/testbed.h"
#include "bench/trace/trace.h"
#include "bench/ycsb/steps.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

using ClientFactory = std::function<std::unique_ptr<Client>(const ClientSetup&)>;

struct KvContext : StepContext {
  const KvFlags& flags;
  const MixgraphFlags& mixgraph;
  uint64_t trace_requests = 0;  // 0 means unknown.

  KvContext With(const KvFlags& changed) const {
    return {*this, changed, mixgraph, trace_requests};
  }

  std::shared_ptr<KvShared> NewShared() const {
    return std::make_shared<KvShared>(testbed.engine(), flags, warming_up);
  }
};

// db_bench's counts are for each thread, and a negative one means --num.
RunLimits Counted(const KvContext& context, int64_t ops_per_thread) {
  return context.run.Counted(ops_per_thread < 0 ? context.flags.num : ops_per_thread);
}

RunLimits TimedOrCounted(const KvContext& context, int64_t ops_per_thread) {
  return context.run.duration > 0 ? context.run.Timed() : Counted(context, ops_per_thread);
}

enum class Background { kNone, kWriter };

Workload ManyClients(const KvContext& context, const ClientFactory& new_client,
                     std::vector<std::string> request_kinds, RunLimits limits,
                     Background background = Background::kNone) {
  Workload workload = {.request_kinds = std::move(request_kinds), .limits = limits};
  const auto shared = context.NewShared();
  RandomStream seeds(context.seed);
  for (int64_t i = 0; i < context.run.threads; ++i) {
    workload.clients.push_back(new_client({shared, seeds.Next()}));
  }
  if (background == Background::kWriter) {
    workload.background.push_back(NewWriter({shared, seeds.Next()}, WriteOrder::kChosen, 1));
  }
  return workload;
}

template <WriteOrder kOrder>
Result<Workload> Write(const KvContext& context) {
  const KvFlags& flags = context.flags;
  const bool random = kOrder == WriteOrder::kUniform || kOrder == WriteOrder::kChosen;
  const auto new_writer = [&flags](const ClientSetup& setup) {
    return NewWriter(setup, kOrder, static_cast<uint64_t>(flags.batch_size));
  };
  Workload workload =
      ManyClients(context, new_writer, {"write"},
                  random ? TimedOrCounted(context, flags.writes) : Counted(context, flags.writes));
  if (kOrder == WriteOrder::kShuffled) {  // A second thread would repeat the keys.
    workload.limits.total_ops /= workload.clients.size();
    workload.clients.resize(1);
  }
  return workload;
}

// For the fills whose writes are slow: a thousandth of --num, unless --writes is given.
KvFlags WithFewWrites(KvFlags flags) {
  if (flags.writes < 0) flags.writes = std::max<int64_t>(flags.num / 1000, 1);
  return flags;
}

Result<Workload> FillSync(const KvContext& context) {
  KvFlags flags = WithFewWrites(context.flags);
  flags.sync = true;
  return Write<WriteOrder::kUniform>(context.With(flags));
}

Result<Workload> FillLarge(const KvContext& context) {
  KvFlags flags = WithFewWrites(context.flags);
  flags.value_size = 100'000;
  return Write<WriteOrder::kUniform>(context.With(flags));
}

Result<Workload> FillInBatches(const KvContext& context) {
  KvFlags flags = context.flags;
  flags.batch_size = 1000;
  return Write<WriteOrder::kSequential>(context.With(flags));
}

template <WriteOrder kOrder>
Result<Workload> DeleteKeys(const KvContext& context) {
  const int64_t count = context.flags.deletes;
  return ManyClients(
      context, [](const ClientSetup& setup) { return NewDeleter(setup, kOrder); }, {"delete"},
      kOrder == WriteOrder::kSequential ? Counted(context, count) : TimedOrCounted(context, count));
}

RunLimits RandomReads(const KvContext& context) {
  return TimedOrCounted(context, context.run.reads);
}

RunLimits RandomReadsAndWrites(const KvContext& context) {
  return TimedOrCounted(context, std::max(context.run.reads, context.flags.writes));
}

template <Background kBackground>
Result<Workload> Read(const KvContext& context) {
  return ManyClients(context, NewReader, {"read"}, RandomReads(context), kBackground);
}

template <Background kBackground>
Result<Workload> Seek(const KvContext& context) {
  return ManyClients(context, NewSeeker, {"seek"}, RandomReads(context), kBackground);
}

Result<Workload> MultiRead(const KvContext& context) {
  return ManyClients(context, NewMultiReader, {"read"}, RandomReads(context));
}

// Keys that are a byte longer lie among the others, and none of them exists.
Result<Workload> ReadMissing(const KvContext& context) {
  KvFlags flags = context.flags;
  ++flags.key_size;
  return Read<Background::kNone>(context.With(flags));
}

template <WalkDirection kDirection>
Result<Workload> Scan(const KvContext& context) {
  return ManyClients(
      context, [](const ClientSetup& setup) { return NewScanner(setup, kDirection); }, {"read"},
      Counted(context, context.run.reads));
}

Result<Workload> ScanOnce(const KvContext& context) {
  Workload workload = {.request_kinds = {"read"},
                       .limits = {.total_ops = static_cast<uint64_t>(context.flags.num)}};
  workload.clients.push_back(
      NewScanner({context.NewShared(), context.seed}, WalkDirection::kForward));
  return workload;
}

Result<Workload> ReadAndWrite(const KvContext& context) {
  return ManyClients(context, NewReaderWriter, {"read", "write"}, RandomReadsAndWrites(context));
}

Result<Workload> Update(const KvContext& context) {
  return ManyClients(context, NewUpdater, {"update"}, RandomReadsAndWrites(context));
}

Result<Workload> Mixgraph(const KvContext& context) {
  Workload workload = NewMixgraphWorkload(context.mixgraph, {context.NewShared(), context.seed},
                                          context.run.threads);
  workload.limits = RandomReads(context);
  return workload;
}

Result<Workload> FillFromTrace(const KvContext& context) {
  const auto trace = Trace::Open(context.flags.trace, context.flags.trace_limit);
  if (!trace.ok()) return trace.status();
  Workload workload = {.request_kinds = {"write"}};
  workload.clients.push_back(NewTraceFiller({context.NewShared(), context.seed}, *trace));
  return workload;
}

Result<Workload> Replay(const KvContext& context) {
  const auto trace = Trace::Open(context.flags.trace, context.flags.trace_limit);
  if (!trace.ok()) return trace.status();
  const auto new_replayer = [&trace](const ClientSetup& setup) {
    return NewReplayer(setup, *trace);
  };
  Workload workload =
      ManyClients(context, new_replayer, {"read", "write", "delete"}, context.run.Timed());
  workload.expected_ops = context.trace_requests;
  return workload;
}

std::string Found(const Tally& tally) {
  return "(" + std::to_string(tally.found) + " of " + std::to_string(tally.lookups) + " found)";
}

std::string FoundInAll(const Measurement& measurement) { return Found(measurement.total); }

// As in db_bench, the next three speak of one thread.
std::string FoundByOne(const Measurement& measurement) { return Found(measurement.clients[0]); }

std::string ReadsAndWrites(const Measurement& measurement) {
  const Tally& tally = measurement.clients[0];
  return "( reads:" + std::to_string(tally.lookups) +
         " writes:" + std::to_string(tally.ops - tally.lookups) +
         " total:" + std::to_string(tally.ops) + " found:" + std::to_string(tally.found) + ")";
}

std::string Updates(const Measurement& measurement) {
  const Tally& tally = measurement.clients[0];
  return "( updates:" + std::to_string(tally.ops) + " found:" + std::to_string(tally.found) + ")";
}

struct KvStep {
  std::string_view name;
  StepRole role;
  std::string_view help;
  Result<Workload> (*make_workload)(const KvContext& context);
  std::string (*summarize)(const Measurement& measurement) = nullptr;
  bool sequential = false;
};

constexpr std::array kKvSteps = {
    KvStep{"fillseq", StepRole::kFill, "Write the keys in order, into a new database",
           Write<WriteOrder::kSequential>},
    KvStep{"fillrandom", StepRole::kFill,
           "Write random keys into a new database; 63% come to exist", Write<WriteOrder::kUniform>},
    KvStep{"filluniquerandom", StepRole::kFill,
           "Write each key once, in random order, into a new database",
           Write<WriteOrder::kShuffled>},
    KvStep{"fillbatch", StepRole::kFill, "fillseq, in batches of a thousand", FillInBatches},
    KvStep{"fillsync", StepRole::kFill, "fillrandom, with --num/1000 durable writes", FillSync},
    KvStep{"fill100K", StepRole::kFill, "fillrandom, with --num/1000 values of 100,000 bytes",
           FillLarge},
    KvStep{"overwrite", StepRole::kWrite, "Write random keys", Write<WriteOrder::kChosen>},
    KvStep{"deleteseq", StepRole::kWrite, "Delete the keys in order",
           DeleteKeys<WriteOrder::kSequential>, nullptr, true},
    KvStep{"deleterandom", StepRole::kWrite, "Delete random keys", DeleteKeys<WriteOrder::kChosen>,
           nullptr, true},
    KvStep{"readrandom", StepRole::kRead, "Get random keys", Read<Background::kNone>, FoundByOne},
    KvStep{"readmissing", StepRole::kRead, "Get random keys that do not exist", ReadMissing,
           FoundByOne},
    KvStep{"readseq", StepRole::kRead, "Scan from the first key", Scan<WalkDirection::kForward>,
           nullptr, true},
    KvStep{"readreverse", StepRole::kRead, "Scan back from the last key",
           Scan<WalkDirection::kBackward>, nullptr, true},
    KvStep{"readtocache", StepRole::kRead, "Scan --num keys once, with one thread", ScanOnce,
           nullptr, true},
    KvStep{"multireadrandom", StepRole::kRead, "Get --batch_size random keys at a time", MultiRead,
           FoundByOne},
    KvStep{"seekrandom", StepRole::kRead, "Seek to random keys, and read --seek_nexts rows",
           Seek<Background::kNone>, FoundByOne},
    KvStep{"readwhilewriting", StepRole::kRead, "readrandom, while one more thread writes",
           Read<Background::kWriter>, FoundByOne},
    KvStep{"seekrandomwhilewriting", StepRole::kRead, "seekrandom, while one more thread writes",
           Seek<Background::kWriter>, FoundByOne},
    KvStep{"readrandomwriterandom", StepRole::kRead, "Get --readwritepercent, and write the rest",
           ReadAndWrite, ReadsAndWrites},
    KvStep{"updaterandom", StepRole::kRead, "Get a random key and write it back", Update, Updates},
    KvStep{"mixgraph", StepRole::kRead, "Gets, Puts and scans by a model of a social graph",
           Mixgraph},
    KvStep{"filltrace", StepRole::kFill,
           "Write the objects that --trace expects, into a new database", FillFromTrace},
    KvStep{"replay", StepRole::kRead, "Make each request in --trace", Replay, FoundInAll, true},
};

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
    ycsb_.AddFlags(flags);
    mixgraph_.AddTo(flags);
  }

  std::vector<Step> Steps() const override {
    std::vector<Step> steps;
    for (const KvStep& step : kKvSteps) {
      const auto make_workload = [this, &step](const StepContext& context) {
        return step.make_workload({context, flags_, mixgraph_, trace_requests_});
      };
      steps.push_back({step.name, step.role, step.help, make_workload, step.summarize});
      steps.back().sequential = step.sequential;
    }
    for (Step& step : ycsb_.Steps()) steps.push_back(std::move(step));
    for (Step& step : steps) step.suits_peers = true;
    return steps;
  }

  FlagReach ReachOf(std::string_view flag) const override {
    constexpr auto kOfData = std::to_array<std::string_view>(
        {"num", "writes", "key_size", "value_size", "compression_ratio", "ycsb_properties", "trace",
         "trace_limit", "trace_scatter", "hot_set"});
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
    return ycsb_.Resolve(use);
  }

  Result<std::string> Prepare(const StepUse& use) override {
    const Result<TraceSurvey> survey = CheckTraceFile(flags_, use);
    if (!survey.ok()) return survey.status();
    trace_requests_ = survey->requests;
    const auto uses_sizes = [&use](const KvStep& step) {
      return use.Count(step.name) > 0 && step.name != "filltrace" &&
             (step.name != "replay" || use.Count("filltrace") == 0);
    };
    std::string lines = std::ranges::any_of(kKvSteps, uses_sizes) ? HeaderLines() : "";
    if (const int headings = survey->headings_skipped; trace_requests_ > 0) {
      lines += fmt::format("Trace:      {} in {}{}\n", survey->Description(),
                           EscapeForTerminal(flags_.trace),
                           headings > 0 ? fmt::format(", after {} heading(s)", headings) : "");
    }
    return lines + ycsb_.Prepare();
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
  YcsbSteps ycsb_{flags_};
  std::string key_dist_ = "uniform";
  int64_t hot_set_ = 0;
  uint64_t trace_requests_ = 0;
};

}  // namespace

std::unique_ptr<Family> NewKvFamily() { return std::make_unique<KvFamily>(); }

}  // namespace warmstone
