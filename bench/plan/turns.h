#pragma once

#include <functional>
#include <span>

#include "warmstone/status.h"

namespace warmstone {

// Lets every other task that has not ended take one turn, and then returns.
using YieldTurn = std::function<void()>;
using TurnTaker = std::function<Status(const YieldTurn& yield)>;

// Runs the tasks one at a time, in a ring, each until it yields or ends. So they may share what is
// for one thread. Returns when all have ended, with the first error.
Status TakeTurns(std::span<const TurnTaker> tasks);

}  // namespace warmstone
