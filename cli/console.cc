#include "cli/console.h"

#include <fcntl.h>
#include <rocksdb/version.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "util/clock.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

struct Console {
  std::mutex mutex;
  bool progress_on_screen = false;
  int output_error = 0;
};

Console& TheConsole() {
  static Console console;
  return console;
}

std::atomic<TimePoint>& FirstInterrupt() {
  static constinit std::atomic<TimePoint> time = TimePoint::max();
  return time;
}

void OnInterrupt(int signal) {
  // One request to stop can arrive twice: timeout(1) signals the process and then its group.
  constexpr Duration kEcho = std::chrono::milliseconds(500);
  const TimePoint now = std::chrono::steady_clock::now();
  TimePoint first = TimePoint::max();
  if (FirstInterrupt().compare_exchange_strong(first, now)) return;
  if (signal != SIGPIPE && now - first > kEcho) _exit(kExitFailed);
}

// If a program starts with a standard stream closed, the next file that it opens gets that number,
// and messages would be written into a store's file. These stand-ins fail as closed streams do.
bool FillClosedStreams() noexcept {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    if (open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) _exit(kExitFailed);
  }
  return true;
}

[[maybe_unused]] const bool kStreamsFilled = FillClosedStreams();

bool Write(std::FILE* stream, std::string_view text) {
  return text.empty() ||
         (std::fwrite(text.data(), text.size(), 1, stream) == 1 && std::fflush(stream) == 0);
}

void Print(std::FILE* stream, std::string_view text, bool is_progress) {
  Console& console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (console.progress_on_screen) Write(stderr, kEraseLine);
  console.progress_on_screen = is_progress && !text.empty();
  if (!Write(stream, text) && stream == stdout) console.output_error = errno;
}

}  // namespace

std::string_view WarmstoneVersion() { return WARMSTONE_VERSION; }

std::string RocksDbVersion() { return rocksdb::GetRocksVersionAsString(); }

std::string VersionLine(std::string_view program) {
  return std::string(program) + " " WARMSTONE_VERSION " (RocksDB " + RocksDbVersion() + ")\n";
}

void PrintOut(std::string_view text) { Print(stdout, text, false); }

void PrintErr(std::string_view text) { Print(stderr, text, false); }

void PrintDiagnostic(std::string_view label, std::string_view message) {
  std::string line = program_invocation_short_name;
  line.append(": ").append(label).append(": ");
  // Backslashes stay single, because parts of a message have often been escaped already.
  for (const std::string_view part : Split(message, '\\')) line += EscapeForTerminal(part) + "\\";
  line.back() = '\n';
  PrintErr(line);
}

Status OutputStatus() {
  Console& console = TheConsole();
  const std::lock_guard lock(console.mutex);
  return console.output_error == 0 ? Status()
                                   : ErrnoStatus("standard output", console.output_error);
}

bool OutputWasClosed() {
  Console& console = TheConsole();
  const std::lock_guard lock(console.mutex);
  return console.output_error == EPIPE;
}

void ShowProgress(std::string_view line) {
  if (ProgressIsShown()) Print(stderr, line, true);
}

bool ProgressIsShown() { return isatty(STDERR_FILENO) == 1; }

LogFunction ConsoleLog() {
  return [](LogLevel level, std::string_view message) {
    if (level == LogLevel::kInfo) return;
    PrintDiagnostic(level == LogLevel::kError ? "error" : "warning", message);
  };
}

void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = OnInterrupt;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) sigaction(signal, &action, nullptr);
  struct sigaction hang_up = {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool Interrupted() { return FirstInterrupt().load() != TimePoint::max(); }

}  // namespace warmstone
