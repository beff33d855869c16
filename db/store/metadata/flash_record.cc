#include "db/store/metadata/flash_record.h"

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

#include "cache/flash_settings.h"
#include "db/store/metadata/record_text.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr RecordFormat kFlashRecordFormat = {"warmstone flash", 1};

struct FlashRecord {
  std::string store_path;
  uint64_t store_inode = 0;
  std::vector<FlashDevice> devices;
  FlashSettings settings;
};

bool AddToFlashRecord(const Record& words, FlashRecord& record) {
  if (words.size() != 3) return false;
  if (words[0] == "setting") {
    record.settings.emplace_back(words[1], words[2]);
    return words[1] != "path";
  }
  const std::optional<uint64_t> number = ParseUnsigned(words[2]);
  if (!number || !words[1].starts_with('/')) return false;
  if (words[0] == "device") {
    record.devices.push_back({words[1], *number});
    return true;
  }
  record.store_path = words[1];
  record.store_inode = *number;
  return words[0] == "store";
}

// A renamed directory keeps its inode. So does one in a snapshot, but beside its original.
bool WasWrittenIn(const Directory& home, const FlashRecord& record) {
  struct stat here {};
  struct stat there {};
  if (::stat(home.path().c_str(), &here) != 0 || here.st_ino != record.store_inode) return false;
  return ::stat(record.store_path.c_str(), &there) != 0 || there.st_ino != here.st_ino ||
         there.st_dev == here.st_dev;
}

Result<FlashOptions> ParseFlashRecord(const Directory& home, std::string_view text) {
  FlashRecord record;
  WARMSTONE_RETURN_IF_ERROR(ParseRecords(kFlashRecordFormat, text, [&](const Record& words) {
    return AddToFlashRecord(words, record);
  }));
  if (record.store_path.empty() || record.devices.empty()) {
    return Status(StatusCode::kCorruption, "a line is missing");
  }
  if (!WasWrittenIn(home, record)) {
    return InvalidArgument("it was copied from the store in " + Quote(record.store_path));
  }
  Result<FlashOptions> flash = ParseFlashSettings(record.settings, {.devices = record.devices});
  if (flash.ok()) return flash;
  return Status(StatusCode::kCorruption, flash.status().message());
}

}  // namespace

Status WriteFlashRecord(const Directory& home, const FlashOptions& flash) {
  if (flash.devices.empty())
    return home.Lacks(kFlashRecordFile) ? Status() : home.Delete(kFlashRecordFile);
  struct stat directory {};
  if (::stat(home.path().c_str(), &directory) != 0) return ErrnoStatus(home.path(), errno);
  std::vector<Record> records = {
      {"store", CanonicalPath(home.path()), std::to_string(directory.st_ino)}};
  for (const FlashDevice& device : flash.devices) {
    records.push_back({"device", device.path, std::to_string(device.size_bytes)});
  }
  const auto set = [&records](const char* name, std::string_view value) {
    records.push_back({"setting", name, std::string(value)});
  };
  set("mode", NameOf(flash.mode));
  set("admission", NameOf(flash.admission));
  set("scans", NameOf(flash.scans));
  if (flash.index_memory_bytes != 0) set("index_memory", std::to_string(flash.index_memory_bytes));
  if (flash.write_budget_bytes_per_second != 0) {
    set("write_budget", std::to_string(flash.write_budget_bytes_per_second) + "/s");
  }
  const std::string text = FormatRecords(kFlashRecordFormat, records);
  return home.Read(kFlashRecordFile).value_or("") == text ? Status()
                                                          : home.Replace(kFlashRecordFile, text);
}

Result<FlashOptions> ReadFlashRecord(const Directory& home) {
  const Result<std::string> text = home.Read(kFlashRecordFile);
  WARMSTONE_RETURN_IF_ERROR(text.status());
  Result<FlashOptions> flash = ParseFlashRecord(home, *text);
  if (flash.ok()) return flash;
  return Status(flash.status().code(), home / kFlashRecordFile + ": " + flash.status().message());
}

}  // namespace warmstone
