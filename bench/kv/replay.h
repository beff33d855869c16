// The clients that follow a trace, which they may share with other clients.
#pragma once

#include "bench/kv/kv_client.h"
#include "bench/trace/trace.h"

namespace warmstone {

// Fails if the steps need a trace that the flags cannot give them.
Status CheckTraceFlags(const KvFlags& flags, const StepUse& use);
// Reads the trace through, and warns if the steps will not load what it asks for. The survey has no
// requests if no step needs a trace, or it is a pipe.
Result<TraceSurvey> CheckTraceFile(const KvFlags& flags, const StepUse& use);

// The step replay. Reads are of kind 0, writes of kind 1 and deletions of kind 2.
Result<Workload> NewReplay(const StepContext& context, const KvFlags& flags);
// One client that writes each object that existed before the trace began, at the size that the
// trace gives it or else at --value_size.
Result<Workload> NewTraceFill(const StepContext& context, const KvFlags& flags);

}  // namespace warmstone
