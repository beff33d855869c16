// The clients that follow a trace, which they may share with other clients.
#pragma once

#include <memory>

#include "bench/kv/clients.h"
#include "bench/run/step.h"
#include "bench/trace/trace.h"

namespace warmstone {

// Fails if the steps need a trace that the flags cannot give them.
Status CheckTraceFlags(const KvFlags& flags, const StepUse& use);
// Reads the trace through, and warns if the steps will not load what it asks for. The survey has no
// requests if no step needs a trace, or it is a pipe.
Result<TraceSurvey> CheckTraceFile(const KvFlags& flags, const StepUse& use);

// Makes the trace's next request. Reads are of kind 0, writes of kind 1 and deletions of kind 2.
std::unique_ptr<Client> NewReplayer(const ClientSetup& setup, std::shared_ptr<Trace> trace);

// Writes the next object that existed before the trace began, at the size that the trace gives it
// or else at --value_size. A trace has only one of these.
std::unique_ptr<Client> NewTraceFiller(const ClientSetup& setup, std::shared_ptr<Trace> trace);

}  // namespace warmstone
