#include "bench/kv/steps.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <utility>

#include "bench/kv/clients.h"
#include "bench/run/runner.h"
#include "bench/run/testbed.h"
#include "bench/trace/id_trace.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

using ClientFactory = std::function<std::unique_ptr<Client>(const ClientSetup&)>;

// db_bench's counts are for each thread, and a negative one means --num.
RunLimits Counted(const KvFlags& flags, int64_t ops_per_thread) {
  const auto each = static_cast<uint64_t>(ops_per_thread < 0 ? flags.num : ops_per_thread);
  const auto threads = static_cast<uint64_t>(flags.threads);
  return {.total_ops = each > kUnlimitedOps / threads ? kUnlimitedOps : each * threads};
}

RunLimits Timed(const KvFlags& flags) { return {.duration = std::chrono::seconds(flags.duration)}; }

RunLimits TimedOrCounted(const KvFlags& flags, int64_t ops_per_thread) {
  return flags.duration > 0 ? Timed(flags) : Counted(flags, ops_per_thread);
}

enum class Background { kNone, kWriter };

Workload ManyClients(const StepContext& context, const ClientFactory& new_client,
                     std::vector<std::string> request_kinds, RunLimits limits,
                     Background background = Background::kNone) {
  Workload workload = {.request_kinds = std::move(request_kinds), .limits = limits};
  const auto shared = std::make_shared<KvShared>(context.testbed.store(), context.flags);
  RandomStream seeds(context.seed);
  for (int64_t i = 0; i < context.flags.threads; ++i) {
    workload.clients.push_back(new_client({shared, seeds.Next()}));
  }
  if (background == Background::kWriter) {
    workload.background.push_back(NewWriter({shared, seeds.Next()}, WriteOrder::kChosen, 1));
  }
  return workload;
}

template <WriteOrder kOrder>
Result<Workload> Write(const StepContext& context) {
  const KvFlags& flags = context.flags;
  const bool random = kOrder == WriteOrder::kUniform || kOrder == WriteOrder::kChosen;
  const auto new_writer = [&flags](const ClientSetup& setup) {
    return NewWriter(setup, kOrder, static_cast<uint64_t>(flags.batch_size));
  };
  Workload workload =
      ManyClients(context, new_writer, {"write"},
                  random ? TimedOrCounted(flags, flags.writes) : Counted(flags, flags.writes));
  if (kOrder == WriteOrder::kShuffled) {  // A second thread would repeat the keys.
    workload.limits.total_ops /= workload.clients.size();
    workload.clients.resize(1);
  }
  return workload;
}

RunLimits RandomReads(const KvFlags& flags) { return TimedOrCounted(flags, flags.reads); }

RunLimits RandomReadsAndWrites(const KvFlags& flags) {
  return TimedOrCounted(flags, std::max(flags.reads, flags.writes));
}

template <Background kBackground>
Result<Workload> Read(const StepContext& context) {
  return ManyClients(context, NewReader, {"read"}, RandomReads(context.flags), kBackground);
}

template <Background kBackground>
Result<Workload> Seek(const StepContext& context) {
  return ManyClients(context, NewSeeker, {"seek"}, RandomReads(context.flags), kBackground);
}

Result<Workload> MultiRead(const StepContext& context) {
  return ManyClients(context, NewMultiReader, {"read"}, RandomReads(context.flags));
}

Result<Workload> Scan(const StepContext& context) {
  return ManyClients(context, NewScanner, {"read"}, Counted(context.flags, context.flags.reads));
}

Result<Workload> ReadAndWrite(const StepContext& context) {
  return ManyClients(context, NewReaderWriter, {"read", "write"},
                     RandomReadsAndWrites(context.flags));
}

Result<Workload> Update(const StepContext& context) {
  return ManyClients(context, NewUpdater, {"update"}, RandomReadsAndWrites(context.flags));
}

Result<Workload> Replay(const StepContext& context) {
  Result<TextFile> file = TextFile::Open(context.flags.trace);
  if (!file.ok()) return file.status();
  const auto trace =
      std::make_shared<IdTrace>(*std::move(file), static_cast<uint64_t>(context.flags.trace_limit));
  const auto new_replayer = [&trace](const ClientSetup& setup) {
    return NewReplayer(setup, trace);
  };
  Workload workload = ManyClients(context, new_replayer, {"read"}, Timed(context.flags));
  workload.expected_ops = context.expected_trace_ids;
  return workload;
}

class Action final : public Client {
 public:
  explicit Action(std::function<Status()> action) : action_(std::move(action)) {}
  Status Issue(uint64_t /*most_ops*/, Outcome& /*outcome*/) override { return action_(); }

 private:
  std::function<Status()> action_;
};

Workload Once(std::string kind, std::function<Status()> action) {
  Workload workload = {.request_kinds = {std::move(kind)}, .limits = {.total_ops = 1}};
  workload.clients.push_back(std::make_unique<Action>(std::move(action)));
  return workload;
}

Result<Workload> Flush(const StepContext& context) {
  return Once("flush", [&testbed = context.testbed] { return testbed.store().Flush(); });
}

Result<Workload> Compact(const StepContext& context) {
  return Once("compaction", [&testbed = context.testbed] { return testbed.store().Compact(); });
}

Result<Workload> Reopen(const StepContext& context) {
  return Once("reopening", [&testbed = context.testbed] { return testbed.Reopen(); });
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

constexpr std::array kSteps = {
    Step{"fillseq", StepRole::kFill, "Write the keys in order, into a new database",
         Write<WriteOrder::kSequential>},
    Step{"fillrandom", StepRole::kFill, "Write random keys into a new database; 63% come to exist",
         Write<WriteOrder::kUniform>},
    Step{"filluniquerandom", StepRole::kFill,
         "Write each key once, in random order, into a new database", Write<WriteOrder::kShuffled>},
    Step{"overwrite", StepRole::kWrite, "Write random keys", Write<WriteOrder::kChosen>},
    Step{"readrandom", StepRole::kRead, "Get random keys", Read<Background::kNone>, FoundByOne},
    Step{"readseq", StepRole::kRead, "Scan from the first key", Scan},
    Step{"multireadrandom", StepRole::kRead, "Get --batch_size random keys at a time", MultiRead,
         FoundByOne},
    Step{"seekrandom", StepRole::kRead, "Seek to random keys, and read --seek_nexts rows",
         Seek<Background::kNone>, FoundByOne},
    Step{"readwhilewriting", StepRole::kRead, "readrandom, while one more thread writes",
         Read<Background::kWriter>, FoundByOne},
    Step{"seekrandomwhilewriting", StepRole::kRead, "seekrandom, while one more thread writes",
         Seek<Background::kWriter>, FoundByOne},
    Step{"readrandomwriterandom", StepRole::kRead, "Get --readwritepercent, and write the rest",
         ReadAndWrite, ReadsAndWrites},
    Step{"updaterandom", StepRole::kRead, "Get a random key and write it back", Update, Updates},
    Step{"replay", StepRole::kRead, "Get each id in --trace", Replay, FoundInAll},
    Step{"flush", StepRole::kMaintain, "Write the write buffer to a table file", Flush},
    Step{"compact", StepRole::kMaintain, "Compact the whole database", Compact},
    Step{"reopen", StepRole::kReopen, "Close the store and open it again", Reopen},
    Step{"stats", StepRole::kStats, "Print RocksDB's and Warmstone's statistics"},
};

}  // namespace

std::span<const Step> AllSteps() { return kSteps; }

Result<std::vector<Step>> ParseSteps(std::string_view list) {
  std::vector<std::string_view> names;
  names.reserve(kSteps.size());
  for (const Step& step : kSteps) names.push_back(step.name);

  std::vector<Step> steps;
  for (const std::string_view piece : Split(list, ',')) {
    const std::string_view name = Trim(piece);
    if (name.empty()) continue;
    const auto known = std::find(names.begin(), names.end(), name);
    if (known == names.end()) return UnknownWord("benchmark", name, names);
    steps.push_back(kSteps[known - names.begin()]);
  }
  return steps;
}

}  // namespace warmstone
