// A scenario is the main() of a program that hosts a store, in an empty working directory.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "warmstone/store.h"

// Ends the process with 1 unless it holds.
#define EXPECT(...) ::warmstone::Expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define EXPECT_OK(...) ::warmstone::ExpectOk(__VA_ARGS__, __LINE__)

namespace warmstone {

// The exit status of a scenario that this machine cannot run.
inline constexpr int kSkippedScenario = 77;

// Each runs the scenario of that name, if it has one.
bool RunExitScenario(std::string_view name, const Options& options);
bool RunForkScenario(std::string_view name, const Options& options);
bool RunShortageScenario(std::string_view name, const Options& options);

void Expect(bool holds, std::string_view what, int line);

inline void ExpectOk(const Status& status, int line) {
  Expect(status.ok(), status.ToString(), line);
}

template <typename T>
T ExpectOk(Result<T> result, int line) {
  ExpectOk(result.status(), line);
  return *std::move(result);
}

inline bool Says(const Status& status, std::string_view words) {
  return status.message().find(words) != std::string::npos;
}

// The child runs `body` and then calls exit(0). It is killed if it hangs.
pid_t StartChild(const std::function<void()>& body);
// As a shell gives it.
int ExitStatusOf(pid_t child);

// Rows 0 to count - 1, whose values follow from their keys.
std::string NumberedKey(int number);
std::string NumberedValue(int number);
void PutNumbered(Store& store, int count);
void ExpectNumbered(const Store& store, int count);

}  // namespace warmstone
