// What a benchmark gives the runner. A new benchmark is a new Client.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "bench/run/dice.h"
#include "util/clock.h"
#include "warmstone/status.h"

namespace warmstone {

struct StepResult;

inline double Seconds(Duration time) { return std::chrono::duration<double>(time).count(); }
inline Duration FromSeconds(double seconds) {
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
}

// 0 if `whole` is.
inline double Share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline constexpr uint64_t kUnlimitedOps = std::numeric_limits<uint64_t>::max();

struct Tally {
  uint64_t ops = 0;    // A batch of n keys is n operations.
  uint64_t bytes = 0;  // Of keys and values.
  uint64_t lookups = 0;
  uint64_t found = 0;

  Tally& operator+=(const Tally& other) {
    ops += other.ops;
    bytes += other.bytes;
    lookups += other.lookups;
    found += other.found;
    return *this;
  }

  // Returns the lookup's error, which an absent key is not.
  Status CountLookup(std::string_view key, const Result<std::string>& value) {
    ++lookups;
    if (!value.ok()) return value.not_found() ? Status() : value.status();
    ++found;
    bytes += key.size() + value->size();
    return {};
  }
};

// What one request did.
struct Outcome {
  Tally tally = {.ops = 1};  // No operations means that the client has run out of work.
  size_t kind = 0;           // An index into Workload::request_kinds.
  Duration pause{};          // The client rests this long afterwards, which is not latency.
};

// One simulated user. It is called by one thread at a time.
class Client {
 public:
  virtual ~Client() = default;

  // Makes one request, of at most `most_ops` operations. An error ends the whole run.
  virtual Status Issue(uint64_t most_ops, Outcome& outcome) = 0;
  // Called between the warm-up and the measured interval. Most clients just go on.
  virtual void EndWarmUp() {}
};

// A client whose Issue() is `issue`, which may keep state of its own.
template <typename Function>
std::unique_ptr<Client> NewClient(Function issue) {
  struct Issuer final : Client {
    explicit Issuer(Function&& given) : function(std::move(given)) {}
    Status Issue(uint64_t most_ops, Outcome& out) override { return function(most_ops, out); }
    Function function;
  };
  return std::make_unique<Issuer>(std::move(issue));
}

// A run ends at whichever comes first, or when the clients have no more work.
struct RunLimits {
  uint64_t total_ops = kUnlimitedOps;  // Shared out evenly among the clients.
  Duration duration{};                 // Zero means none.
};

struct Workload {
  // Latency is kept apart for each, such as "read" and "write".
  std::vector<std::string> request_kinds;
  std::vector<std::unique_ptr<Client>> clients;
  // These run for as long as the others do, and are not measured.
  std::vector<std::unique_ptr<Client>> background;
  RunLimits limits;
  // For showing progress, where the limits do not tell. 0 means unknown.
  uint64_t expected_ops = 0;
  // Optional. Adds to the result of a measured run what only the workload knows, such as `figures`.
  std::function<void(StepResult&)> annotate;
};

// How many clients make a workload's requests, and for how long.
struct ClientGroup {
  using Factory = std::function<std::unique_ptr<Client>(uint64_t seed)>;

  int64_t count = 1;
  Dice seeds{0};
  RunLimits limits;

  // Calls `new_client` for each in turn, with a seed of its own.
  Workload Make(std::vector<std::string> request_kinds, const Factory& new_client);
};

Workload OneClient(std::string kind, std::unique_ptr<Client> client);
// One request, such as a load, which says how many operations it was.
Workload OneRequest(std::string kind, std::function<Result<Tally>()> request);
// One operation, such as a compaction.
Workload Once(std::string kind, std::function<Status()> action);

}  // namespace warmstone
