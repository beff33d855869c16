#include "bench/plan/turns.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace warmstone {

Status TakeTurns(std::span<const TurnTaker> tasks) {
  std::mutex mutex;  // Held by whoever has the turn.
  std::condition_variable turn_passed;
  size_t turn = 0;
  std::vector<bool> ended(tasks.size());
  Status failure;

  const auto pass_turn = [&] {
    for (size_t tried = 0; tried < tasks.size(); ++tried) {
      turn = (turn + 1) % tasks.size();
      if (!ended[turn]) break;
    }
    turn_passed.notify_all();
  };
  const auto run = [&](size_t index) {
    std::unique_lock lock(mutex);
    const auto await_turn = [&] { turn_passed.wait(lock, [&] { return turn == index; }); };
    await_turn();
    Status status = tasks[index]([&] {
      pass_turn();
      await_turn();
    });
    if (failure.ok()) failure = std::move(status);
    ended[index] = true;
    pass_turn();
  };

  std::vector<std::thread> threads;
  threads.reserve(tasks.size());
  for (size_t index = 0; index < tasks.size(); ++index) threads.emplace_back(run, index);
  for (std::thread& thread : threads) thread.join();
  return failure;
}

}  // namespace warmstone
