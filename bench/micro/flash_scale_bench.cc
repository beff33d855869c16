// Fills a real flash file with one and then ten million small rows, kills the process, and opens
// the file in another. Reports the memory of both, and how long the opening takes.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <functional>

#include "cache/flash_cache.h"
#include "cache/flash_settings.h"
#include "util/coding.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr uint64_t kFlashBytes = 2 * kGiB;
constexpr size_t kValueBytes = 100;
constexpr uint64_t kSampledRows = 1000;

double SecondsSince(TimePoint start) {
  return std::chrono::duration<double>(SystemClock().Now() - start).count();
}

uint64_t PeakResidentBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<uint64_t>(usage.ru_maxrss) * kKiB;
}

std::string KeyOf(uint64_t id) { return fmt::format("{:016}", id); }

std::string ValueOf(uint64_t id) {
  std::string value(kValueBytes, 'v');
  StoreFixed(value.data(), id);
  return value;
}

void PrintRow(std::string_view step, const FlashCache& cache, double seconds) {
  const FlashStatistics statistics = cache.GetStatistics();
  const auto entries = static_cast<double>(statistics.entries);
  fmt::print("{:<6}{:>10}{:>9.3f}{:>11.2f}{:>13.2f}{:>11}{:>11}{:>11}{:>11}\n", step,
             statistics.entries, seconds, entries / seconds / 1e6,
             static_cast<double>(statistics.index_bytes) / entries,
             FormatSize(statistics.index_bytes), FormatSize(statistics.admission_bytes),
             FormatSize(statistics.buffer_bytes), FormatSize(PeakResidentBytes()));
}

// Each row is missed and then offered, as by a store.
Status Fill(FlashCache& cache, uint64_t rows) {
  const TimePoint start = SystemClock().Now();
  std::string found;
  for (uint64_t id = 0; id < rows; ++id) {
    const std::string key = KeyOf(id);
    cache.Lookup({EntryKind::kRow, key}, found);
    cache.Offer({EntryKind::kRow, key}, ValueOf(id), {.may_wait = true});
  }
  if (!cache.Commit([] { return "rows"; })) {
    return {StatusCode::kIoError, "the commit failed: " + cache.GetStatistics().last_error};
  }
  PrintRow("fill", cache, SecondsSince(start));
  return {};
}

Status CheckSample(FlashCache& cache, uint64_t rows) {
  uint64_t hits = 0;
  std::string found;
  for (uint64_t id = 0; id < rows; id += rows / kSampledRows) {
    if (cache.Lookup({EntryKind::kRow, KeyOf(id)}, found) && found == ValueOf(id)) ++hits;
  }
  if (hits >= kSampledRows * 98 / 100) return {};
  return {StatusCode::kCorruption, fmt::format("only {} of {} rows came back", hits, kSampledRows)};
}

using Step = std::function<Status(FlashCache& cache, double seconds_to_open)>;

// In a process of its own, which is killed with the cache still open if all goes well.
bool RunAndKill(const FlashOptions& options, const Step& step) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    const TimePoint start = SystemClock().Now();
    const auto cache = FlashCache::Open(options, {.owner_caches_rows = true});
    const Status status = cache.ok() ? step(**cache, SecondsSince(start)) : cache.status();
    std::fflush(stdout);
    if (status.ok()) raise(SIGKILL);
    fmt::print(stderr, "{}\n", status.ToString());
    _exit(1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
         WTERMSIG(status) == SIGKILL;
}

bool Measure(const std::string& directory) {
  FlashOptions options;
  options.devices = {{directory + "/flash", kFlashBytes}};
  options.admission = Admission::kAll;
  options.required = true;
  fmt::print("{} of flash, index_memory {}, rows of 16 + {} bytes\n\n", FormatSize(kFlashBytes),
             FormatSize(IndexMemoryBytes(options)), kValueBytes);
  fmt::print("{:<6}{:>10}{:>9}{:>11}{:>13}{:>11}{:>11}{:>11}{:>11}\n", "", "entries", "seconds",
             "million/s", "index/entry", "index", "admission", "buffers", "peak RSS");
  for (const uint64_t rows : {1'000'000, 10'000'000}) {
    const Step fill = [rows](FlashCache& cache, double) { return Fill(cache, rows); };
    const Step reopen = [rows](FlashCache& cache, double seconds) {
      PrintRow("open", cache, seconds);
      return CheckSample(cache, rows);
    };
    if (!RunAndKill(options, fill) || !RunAndKill(options, reopen)) return false;
    std::error_code ignored;
    std::filesystem::remove_all(options.devices[0].path, ignored);
  }
  return true;
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    std::fputs("usage: flash_scale_bench DIRECTORY\nIt needs 2 GiB there, for a scratch file.\n",
               stderr);
    return 2;
  }
  std::string scratch = std::string(argv[1]) + "/flash_scale_bench.XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) {
    std::perror(argv[1]);
    return 1;
  }
  const bool measured = warmstone::Measure(scratch);
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  return measured ? 0 : 1;
}
