// Turns a command line into the runs that it asks for, so that all wrong usage is found first.
#pragma once

#include "bench/flags/flag_list.h"

namespace warmstone {

// What runs on one store. Its points differ only in flags that leave the caches as warm.
struct Session {
  size_t part = 0;
  Configuration configuration;
  // Equal for sessions that can start from copies of one loaded database.
  std::string data_key;
  std::vector<Point> points;  // At least one.

  // For what all the points have in common.
  const Command& command() const { return *points[0].command; }
};

struct Plan {
  // Such as the help. Unless it is empty, there is nothing to run.
  std::string text_to_print;
  Outline outline;
  std::vector<Session> sessions;
  std::vector<std::string> warnings;  // Of what is valid, but may not be what the user meant.
};

// `words` exclude the program's name. Every error is the user's. It creates nothing.
Result<Plan> MakePlan(std::span<const std::string> words);

// Runs the sessions in turn, printing each result and adding it to `results`. In a comparison each
// has scratch directories that are gone when it ends. Data that several need is loaded once, and
// each starts from a copy with cold caches.
Status RunPlan(const Plan& plan, std::vector<StepResult>& results);

}  // namespace warmstone
