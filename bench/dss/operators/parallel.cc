#include "bench/dss/operators/parallel.h"

#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "cli/console.h"
#include "util/errors.h"

namespace warmstone::tpch {

Status InParallel(size_t count, FunctionRef<Status(size_t worker)> work) {
  if (count == 0) return {};
  std::vector<Status> outcomes(count);
  std::vector<std::thread> threads;
  try {
    for (size_t i = 1; i < count; ++i) threads.emplace_back([&, i] { outcomes[i] = work(i); });
  } catch (const std::system_error& error) {
    outcomes[0] = {StatusCode::kIoError,
                   "cannot start " + std::to_string(count) + " threads: " + error.what()};
  }
  if (outcomes[0].ok()) outcomes[0] = work(0);
  for (std::thread& thread : threads) thread.join();
  for (const Status& outcome : outcomes) WARMSTONE_RETURN_IF_ERROR(outcome);
  return {};
}

Status CheckNotInterrupted() {
  return Interrupted() ? Status(StatusCode::kClosed, "interrupted") : Status();
}

}  // namespace warmstone::tpch
