#include "test/stress/forks.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>

namespace warmstone::stress {
namespace {

bool UsesOwnStore(const std::string& root) {
  Options options;
  options.flash.devices = {{root + "/flash", 4 * kMiB}};
  std::filesystem::create_directories(root);
  Result<Store> store = Store::Open(root + "/db", options);
  const bool works = store.ok() && store->Put("key", "value").ok() && store->Flush().ok() &&
                     store->Get("key").value_or("") == "value" && store->Close().ok();
  std::filesystem::remove_all(root);
  return works;
}

// Returns the number of the step that went wrong, or 0.
int RunAsChild(Arena& arena, bool opens_own) {
  Store& inherited = arena.store;
  if (inherited.Get("key").status().code() != StatusCode::kClosed) return 1;
  if (inherited.Put("key", "of the child").code() != StatusCode::kClosed) return 2;
  if (!inherited.Close().ok()) return 3;
  static_cast<void>(Store(std::move(inherited)));
  const std::string root = arena.setup.paths.root + "/children/" + std::to_string(::getpid());
  return !opens_own || UsesOwnStore(root) ? 0 : 4;
}

}  // namespace

void ForkAndWait(Arena& arena, bool opens_own) {
#ifdef __SANITIZE_ADDRESS__
  return;  // A child may find the sanitizer's allocator locked by another thread.
#endif
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::_exit(::getppid() == parent ? RunAsChild(arena, opens_own) : 0);
  }
  int status = 0;
  if (child < 0 || ::waitpid(child, &status, 0) < 0 || status != 0) {
    arena.shared.Fail("a forked child has the wait status " + std::to_string(status));
  }
  ++arena.shared.tally.forks;
}

}  // namespace warmstone::stress
