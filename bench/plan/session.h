// Runs steps on one store.
#pragma once

#include <functional>

#include "bench/plan/plan.h"

namespace warmstone {

enum class SessionStage {
  kWhole,
  kLoad,       // Only the loading steps, and the tables of those that follow.
  kAddTables,  // Only those tables, in a database that kLoad has made.
  kMeasure,    // All but the loading steps, in a copy of that database.
};

struct SessionSetup {
  StoreFlags store;
  Configuration configuration;
  SessionStage stage = SessionStage::kWhole;
  bool brief = false;  // One line for each result, and not db_bench's.
  // Unless it is null, other sessions run meanwhile: before each measured run, and after the last.
  std::function<void()> yield_turn;
};

// Opens the store, runs each step at each of the session's points until one fails or the user
// interrupts, and closes it. Each result is printed and added to `results`.
Status RunSession(const Session& session, const SessionSetup& setup,
                  std::vector<StepResult>& results);

}  // namespace warmstone
