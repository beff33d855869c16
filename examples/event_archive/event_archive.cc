// An archive of events that is far larger than its flash: bulk imports, point reads, and reports
// over ranges of time.
//
// An event's key is "TIME SOURCE" and its value "KIND DETAILS". Times sort as text, so a range of
// time is a range of keys, and any beginning of a time, such as "2026-03", is a bound.
#include <warmstone/store.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

using warmstone::Result;
using warmstone::Status;
using warmstone::StatusCode;
using warmstone::Table;

constexpr char kUsage[] = R"(Usage: event_archive DATA_DIRECTORY FLASH_DIRECTORY COMMAND

  import           Adds the lines of standard input, all or none: TIME SOURCE KIND [DETAILS],
                   in the order of time and source. A time is written 2026-03-01T09:15:00
  get TIME SOURCE  Prints one event
  report FROM TO   Counts each day's events by kind, from FROM until just before TO
  warm FROM TO     Copies that range to flash, ahead of many reads
  check            Verifies the archive's files
)";

constexpr std::string_view kTimePattern = "0000-00-00T00:00:00";
constexpr size_t kDayChars = 10;

bool BeginsATime(std::string_view text) {
  const auto fits = [](char actual, char wanted) {
    return wanted == '0' ? actual >= '0' && actual <= '9' : actual == wanted;
  };
  return !text.empty() && text.size() <= kTimePattern.size() &&
         std::equal(text.begin(), text.end(), kTimePattern.begin(), fits);
}

// A bulk load writes table files directly, past the log and with no compaction to follow.
Status Import(const Table& events) {
  warmstone::BulkLoad load = events.NewBulkLoad();
  uint64_t line_number = 0;
  uint64_t count = 0;
  for (std::string line; std::getline(std::cin, line);) {
    ++line_number;
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);  // Some editors begin a file so.
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty()) continue;
    if (line.find('\r') != std::string::npos) {
      return {StatusCode::kInvalidArgument, "lines must end with LF or CRLF"};
    }
    std::string time, source, kind, details;
    std::istringstream fields(line);
    std::getline(fields >> time >> source >> kind >> std::ws, details);
    const Status status =
        time.size() == kTimePattern.size() && BeginsATime(time) && !kind.empty()
            ? load.Add(time + ' ' + source, details.empty() ? kind : kind + ' ' + details)
            : Status(StatusCode::kInvalidArgument, "expected TIME SOURCE KIND [DETAILS]");
    if (!status.ok()) {
      return {status.code(), "line " + std::to_string(line_number) + ": " + status.message()};
    }
    ++count;
  }
  if (std::cin.bad()) return {StatusCode::kIoError, "standard input could not be read"};
  Status committed = load.Commit();
  if (committed.ok()) std::cout << "imported " << count << " events\n";
  return committed;
}

// An event that is read often is cached as a row, without the block around it.
Status Get(const Table& events, const std::string& key) {
  const Result<std::string> event = events.Get(key);
  if (event.not_found()) return {StatusCode::kNotFound, "there is no event " + key};
  if (event.ok()) std::cout << key << ' ' << *event << '\n';
  return event.status();
}

// A long scan goes to flash only if it repeats and fits, so a report evicts no hot event.
Status Report(const Table& events, const std::string& from, const std::string& to) {
  warmstone::Cursor cursor =
      events.NewCursor({.lower_bound = from, .upper_bound = to, .fill_dram_cache = false});
  for (cursor.SeekToFirst(); cursor.valid();) {
    const std::string day(cursor.key().substr(0, kDayChars));
    std::map<std::string, uint64_t> counts;
    for (; cursor.valid() && cursor.key().starts_with(day); cursor.Next()) {
      ++counts[std::string(cursor.value().substr(0, cursor.value().find(' ')))];
    }
    if (!cursor.status().ok()) break;
    for (const auto& [kind, count] : counts)
      std::cout << day << ' ' << kind << ' ' << count << '\n';
  }
  return cursor.status();
}

Status Warm(const Table& events, const std::string& from, const std::string& to) {
  const Result<warmstone::WarmResult> result =
      events.Warm({.lower_bound = from, .upper_bound = to});
  if (!result.ok()) return result.status();
  if (result->complete()) {
    std::cout << "the range is on flash\n";
  } else {
    std::cout << "flash took " << result->warmed_bytes << " of " << result->total_bytes
              << " bytes\n";
  }
  return {};
}

Status Check(const warmstone::Store& store) {
  const Result<warmstone::CheckResult> result = store.Check();
  if (!result.ok()) return result.status();
  for (const warmstone::DamagedFile& file : result->damaged) {
    std::cout << file.path << ": " << file.problem.message() << '\n';
  }
  if (!result->sound()) return {StatusCode::kCorruption, "the archive is damaged"};
  std::cout << "the archive is sound\n";
  return {};
}

bool IsCommand(const std::vector<std::string>& words) {
  if (words.size() == 1) return words[0] == "import" || words[0] == "check";
  if (words.size() != 3 || !BeginsATime(words[1])) return false;
  return words[0] == "get" ||
         ((words[0] == "report" || words[0] == "warm") && BeginsATime(words[2]));
}

Status Run(warmstone::Store& store, const std::vector<std::string>& words) {
  const Table events = store.default_table();
  if (words[0] == "import") return Import(events);
  if (words[0] == "get") return Get(events, words[1] + ' ' + words[2]);
  if (words[0] == "report") return Report(events, words[1], words[2]);
  if (words[0] == "warm") return Warm(events, words[1], words[2]);
  return Check(store);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + std::min(argc, 3), argv + argc);
  if (!IsCommand(words)) {
    std::cerr << kUsage;
    return 2;
  }
  warmstone::Options options;
  options.create_if_missing = words[0] == "import";
  options.flash.devices = {{.path = argv[2], .size_bytes = 64 * warmstone::kMiB}};
  Result<warmstone::Store> store = warmstone::Store::Open(argv[1], options);
  Status status = store.ok() ? Run(*store, words) : store.status();
  if (status.ok()) status = store->Close();
  if (!status.ok()) std::cerr << "event_archive: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
