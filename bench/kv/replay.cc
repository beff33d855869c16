#include "bench/kv/replay.h"

#include <string>
#include <unordered_set>
#include <utility>

#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// memcached's limit, past which it refuses to append.
constexpr uint64_t kMostAppendedBytes = kMiB;

class TraceClient : public KvClient {
 public:
  TraceClient(std::shared_ptr<KvShared> shared, uint64_t seed, std::shared_ptr<Trace> trace)
      : KvClient(std::move(shared), seed), trace_(std::move(trace)) {}

 protected:
  // False at the end, when End() is what Issue() returns.
  bool Next() { return trace_->Next(request_); }
  Status End(Outcome& outcome) const {
    outcome.tally.ops = 0;
    return trace_->status();
  }

  const TraceRequest& request() const { return request_; }
  std::string_view RequestedKey() {
    if (!request_.key.empty()) return request_.key;
    const uint64_t id = request_.id;
    return Key(flags().trace_scatter && id < key_count() ? scatter_(id) : id);
  }

 private:
  const std::shared_ptr<Trace> trace_;
  const Permutation scatter_{key_count(), flags().key_choice.hot_set};
  TraceRequest request_;
};

class Replayer final : public TraceClient {
 public:
  using TraceClient::TraceClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    if (!Next()) return End(outcome);
    const std::string_view key = RequestedKey();
    const TraceOperation operation = request().operation;
    if (operation == TraceOperation::kGet) return Get(key, outcome);
    outcome.kind = operation == TraceOperation::kDelete ? 2 : 1;
    if (operation == TraceOperation::kDelete) return Delete(key, outcome);

    uint64_t bytes = request().value_bytes.value_or(0);
    if (operation != TraceOperation::kPut) {
      Tally lookup;
      std::string_view old;
      WARMSTONE_RETURN_IF_ERROR(table().Get(key, lookup, &old));
      if ((lookup.found > 0) == (operation == TraceOperation::kPutIfAbsent)) return {};
      if (operation == TraceOperation::kAppend) {
        bytes += old.size();
        if (bytes > kMostAppendedBytes) return {};
      }
    }
    return Put(key, Value(bytes), outcome);
  }
};

class TraceFiller final : public TraceClient {
 public:
  using TraceClient::TraceClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    while (Next() && !Interrupted()) {
      const std::string_view key = RequestedKey();
      if (seen_.size() == kMostRememberedKeys) seen_.clear();
      if (!seen_.insert(Hash64(key)).second || !ExistedBefore()) continue;
      return Put(key, Value(request().value_bytes.value_or(flags().value_size)), outcome);
    }
    return End(outcome);
  }

 private:
  // About 160 MiB. Past it, an object may be written again, or before its time.
  static constexpr size_t kMostRememberedKeys = size_t{4} << 20;

  // By the object's first request. A Get of a named key without a size found nothing.
  bool ExistedBefore() const {
    switch (request().operation) {
      case TraceOperation::kGet: return request().key.empty() || request().value_bytes.has_value();
      case TraceOperation::kPutIfPresent:
      case TraceOperation::kAppend: return true;
      default: return false;
    }
  }

  std::unordered_set<uint64_t> seen_;
};

template <typename Follower>
Result<Workload> FollowTrace(const StepContext& context, const KvFlags& flags, ClientGroup clients,
                             const std::vector<std::string>& kinds) {
  WARMSTONE_ASSIGN_OR_RETURN(const auto trace, Trace::Open(flags.trace, flags.trace_limit));
  const auto shared = std::make_shared<KvShared>(context, flags);
  return clients.Make(
      kinds, [&](uint64_t seed) { return std::make_unique<Follower>(shared, seed, trace); });
}

size_t CountTraceSteps(const StepUse& use) {
  return use.Count("replay") + (use.use_existing_db ? 0 : use.Count("filltrace"));
}

}  // namespace

Status CheckTraceFlags(const KvFlags& flags, const StepUse& use) {
  const size_t passes = CountTraceSteps(use);
  if (passes == 0) return {};
  if (flags.trace.empty()) {
    return InvalidArgument(std::string(use.Count("replay") > 0 ? "replay" : "filltrace") +
                           " needs --trace=FILE");
  }
  if ((passes > 1 || use.many_passes) && CanBeReadOnlyOnce(flags.trace)) {
    return InvalidArgument("--trace: a pipe can be read only once; give a file");
  }
  return {};
}

Result<TraceSurvey> CheckTraceFile(const KvFlags& flags, const StepUse& use) {
  if (CountTraceSteps(use) == 0 || CanBeReadOnlyOnce(flags.trace)) return TraceSurvey();
  Result<TraceSurvey> survey = SurveyTrace(flags.trace, flags.trace_limit);
  if (!survey.ok() || use.Count("replay") == 0 || Interrupted()) return survey;
  if (std::cmp_less_equal(survey->requests, use.run.warmup_reads)) {
    return InvalidArgument("--warmup_reads leaves none of the " + std::to_string(survey->requests) +
                           " requests of " + flags.trace + " to measure");
  }
  if (use.use_existing_db || use.Count("filltrace") > 0) return survey;
  if (survey->format != TraceFormat::kIds) {
    PrintDiagnostic("warning", "only the step filltrace loads this trace's objects at their sizes");
  } else if (std::cmp_greater_equal(survey->largest_id, flags.num)) {
    PrintDiagnostic("warning", "the trace has ids up to " + std::to_string(survey->largest_id) +
                                   "; for every key to exist, raise --num or load with filltrace");
  }
  return survey;
}

Result<Workload> NewReplay(const StepContext& context, const KvFlags& flags) {
  const ClientGroup clients = {.count = context.run.threads, .limits = context.run.Timed()};
  return FollowTrace<Replayer>(context, flags, clients, {"read", "write", "delete"});
}

Result<Workload> NewTraceFill(const StepContext& context, const KvFlags& flags) {
  return FollowTrace<TraceFiller>(context, flags, {}, {"write"});
}

}  // namespace warmstone
