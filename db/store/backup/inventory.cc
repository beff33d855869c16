#include "db/store/backup/inventory.h"

#include <set>

#include "db/store/metadata/record_text.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr RecordFormat kInventoryFormat = {"warmstone backup", 2};
constexpr RecordFormat kWithoutSyncMarks = {"warmstone backup", 1};

bool ParseFile(const Record& words, BackedUpFile& file) {
  if (words.size() < 4 || words.size() > 5) return false;
  file = {.name = words[1], .directory = words.size() == 5 ? words[4] : ""};
  return IsDatabaseFile(file.name) && ParseNumberInto(words[2], file.bytes) &&
         ParseNumberInto(words[3], file.checksum);
}

std::vector<Record> RecordsOf(const Inventory& inventory) {
  std::vector<Record> records;
  for (const BackedUpFile& file : inventory) {
    records.push_back(
        {"file", file.name, std::to_string(file.bytes), std::to_string(file.checksum)});
    if (!file.directory.empty()) records.back().push_back(file.directory);
  }
  return records;
}

}  // namespace

std::string FormatInventory(const Inventory& inventory) {
  std::vector<Record> records = RecordsOf(inventory);
  records.push_back(SealOf(kInventoryFormat, records));
  return FormatRecords(kInventoryFormat, records);
}

Result<Inventory> ParseInventory(std::string_view text) {
  Inventory inventory;
  std::set<std::string> names;
  const RecordFormat& format =
      text.starts_with("warmstone backup 1\n") ? kWithoutSyncMarks : kInventoryFormat;
  bool sealed = false;
  WARMSTONE_RETURN_IF_ERROR(ParseRecords(kInventoryFormat, text, [&](const Record& words) {
    if (sealed) return false;
    if (words[0] == "file") {
      return ParseFile(words, inventory.emplace_back()) && names.insert(words[1]).second;
    }
    sealed = words == SealOf(format, RecordsOf(inventory));
    return sealed;
  }));
  if (sealed && !inventory.empty() && inventory.back().name == "CURRENT") return inventory;
  return Status(StatusCode::kCorruption, "it does not end with CURRENT and a checksum");
}

Result<Inventory> ReadInventory(const Directory& backup) {
  Result<Inventory> inventory = backup.ReadAs(kInventoryFile, ParseInventory);
  if (!inventory.not_found() && !backup.Lacks("CURRENT")) return inventory;
  return Status(StatusCode::kNotFound, "there is no finished backup in " + backup.path());
}

}  // namespace warmstone
