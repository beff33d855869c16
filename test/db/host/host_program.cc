// Usage: host_program DIRECTORY SCENARIO FLASH_MODE, where the mode may be "off".

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "test/db/host/scenario.h"

// A stopped store, and all that a child inherits, is left in memory on purpose.
extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }

namespace warmstone {
namespace {

constexpr unsigned kSecondsUntilHung = 100;

}  // namespace

void Expect(bool holds, std::string_view what, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %.*s\n", line, static_cast<int>(what.size()), what.data());
  ::_exit(1);
}

pid_t StartChild(const std::function<void()>& body) {
  const pid_t child = ::fork();
  EXPECT(child >= 0);
  if (child > 0) return child;
  ::alarm(kSecondsUntilHung / 3);
  body();
  std::exit(0);
}

int ExitStatusOf(pid_t child) {
  int status = 0;
  EXPECT(::waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string NumberedKey(int number) { return std::to_string(1000000 + number); }

std::string NumberedValue(int number) { return std::string(500, 'v') + NumberedKey(number); }

void PutNumbered(Store& store, int count) {
  for (int i = 0; i < count; ++i) EXPECT_OK(store.Put(NumberedKey(i), NumberedValue(i)));
}

void ExpectNumbered(const Store& store, int count) {
  std::vector<std::string> keys;
  for (int i = 0; i < count; ++i) {
    EXPECT(EXPECT_OK(store.Get(keys.emplace_back(NumberedKey(i)))) == NumberedValue(i));
  }
  const auto values = store.MultiGet(std::vector<std::string_view>(keys.begin(), keys.end()));
  for (int i = 0; i < count; ++i) EXPECT(EXPECT_OK(values.at(i)) == NumberedValue(i));
}

}  // namespace warmstone

int main(int argc, char** argv) {
  using namespace warmstone;
  EXPECT(argc == 4 && ::chdir(argv[1]) == 0);
  ::alarm(kSecondsUntilHung);
  Options options;
  options.dram_cache_bytes = 0;
  if (const std::string mode = argv[3]; mode != "off") {
    options.flash = EXPECT_OK(FlashOptions::Parse("path=flash;size=8M;admission=all;mode=" + mode));
    options.flash.required = true;
  }
  EXPECT(RunExitScenario(argv[2], options) || RunForkScenario(argv[2], options) ||
         RunShortageScenario(argv[2], options));
  ::mallopt(M_PERTURB, 0xa5);  // Whoever uses a static object after its destruction fails.
  return 0;
}
