#include "bench/plan/victim.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr const char* kVictimVariable = "WARMSTONE_BENCH_VICTIM";

std::vector<std::string> VictimWords(const Command& command, std::string_view step,
                                     const RunFlags& run, const StoreFlags& store,
                                     const Configuration& configuration) {
  std::vector<std::string> words = {program_invocation_name};
  const auto add = [&words](const std::string& name, const std::string& value) {
    words.push_back("--" + name + "=" + value);
  };
  for (const auto& [name, value] : command.given) {
    const std::string group = TraitsOf(name).value_or({}).group;
    if (group == kComparingFlags || group == kDeviceFlags || group == kReportingFlags) continue;
    if (group != kFlashFlags || configuration.has_flash()) add(name, value);
  }
  std::string flash_paths;
  for (const FlashDevice& device : configuration.flash.devices) {
    flash_paths.append(flash_paths.empty() ? "" : ",").append(device.path);
  }
  add("flash_path", flash_paths);
  add("flash_required", configuration.flash.required ? "true" : "false");
  add("db", store.db);
  add("wal_dir", store.wal_dir);
  add("use_existing_db", "true");
  add("use_direct_reads", store.use_direct_reads ? "true" : "false");
  add("benchmarks", std::string(step) + ",crash");
  add("seed", std::to_string(run.seed));
  add("warmup_reads", std::to_string(run.warmup_reads));
  add("warmup_writes", std::to_string(run.warmup_writes));
  return words;
}

Result<pid_t> SpawnVictim(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string mark = std::string(kVictimVariable) + "=1";
  std::vector<char*> environment = {mark.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, arguments.data(),
                                environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return ErrnoStatus("starting the process to kill", error);
  return child;
}

}  // namespace

Status RunVictim(const Command& command, std::string_view step, const RunFlags& run,
                 const StoreFlags& store, const Configuration& configuration) {
  WARMSTONE_ASSIGN_OR_RETURN(const pid_t child,
                             SpawnVictim(VictimWords(command, step, run, store, configuration)));
  int ending = 0;
  while (true) {
    const pid_t ended = waitpid(child, &ending, WNOHANG);
    if (ended == child) break;
    if (ended < 0) return ErrnoStatus("waiting for the process to kill", errno);
    if (Interrupted()) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL) return {};
  return {StatusCode::kIoError, "the process to kill failed before that"};
}

bool IsVictim() { return std::getenv(kVictimVariable) != nullptr; }

void KillThisProcess() { kill(getpid(), SIGKILL); }

}  // namespace warmstone
