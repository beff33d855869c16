#include "db/store/metadata/flash_record.h"

#include <optional>
#include <string>
#include <vector>

#include "cache/flash_settings.h"
#include "db/store/metadata/directory_lock.h"
#include "db/store/metadata/record_text.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr RecordFormat kFlashRecordFormat = {"warmstone flash", 1};

// A renamed directory keeps its inode. So does one in a snapshot, but beside its original.
bool IsStoreOnRecord(const Directory& home, const std::string& path, uint64_t inode_number) {
  const std::optional<Inode> here = InodeOf(home.path());
  const std::optional<Inode> there = InodeOf(path);
  return here && here->number == inode_number &&
         (!there || there->number != inode_number || there == here);
}

Result<FlashOptions> ParseFlashRecord(const Directory& home, std::string_view text) {
  std::string store_path;
  uint64_t store_inode = 0;
  std::vector<FlashDevice> devices;
  FlashSettings settings;
  WARMSTONE_RETURN_IF_ERROR(ParseRecords(kFlashRecordFormat, text, [&](const Record& words) {
    if (words.size() != 3) return false;
    if (words[0] == "setting") return settings.emplace_back(words[1], words[2]).first != "path";
    if (!words[1].starts_with('/')) return false;
    if (words[0] == "device") {
      devices.push_back({words[1]});
      return ParseNumberInto(words[2], devices.back().size_bytes);
    }
    store_path = words[1];
    return words[0] == "store" && ParseNumberInto(words[2], store_inode);
  }));
  if (store_path.empty() || devices.empty()) {
    return Status(StatusCode::kCorruption, "a line is missing");
  }
  if (!IsStoreOnRecord(home, store_path, store_inode)) {
    return InvalidArgument("it was copied from the store in " + Quote(store_path));
  }
  Result<FlashOptions> flash = ParseFlashSettings(settings, {.devices = devices});
  return flash.ok() ? flash : Status(StatusCode::kCorruption, flash.status().message());
}

}  // namespace

Status WriteFlashRecord(const Directory& home, const FlashOptions& flash) {
  if (flash.devices.empty())
    return home.Lacks(kFlashRecordFile) ? Status() : home.Delete(kFlashRecordFile);
  const std::optional<Inode> inode = InodeOf(home.path());
  if (!inode) return ErrnoStatus(home.path(), errno);
  std::vector<Record> records = {
      {"store", CanonicalPath(home.path()), std::to_string(inode->number)}};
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
  return home.ReadAs(kFlashRecordFile,
                     [&](std::string_view text) { return ParseFlashRecord(home, text); });
}

}  // namespace warmstone
