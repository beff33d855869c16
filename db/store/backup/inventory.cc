#include "db/store/backup/inventory.h"

#include <optional>
#include <set>

#include "db/store/metadata/directory.h"
#include "db/store/metadata/record_text.h"
#include "util/errors.h"
#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr RecordFormat kInventoryFormat = {"warmstone backup", 2};
constexpr RecordFormat kWithoutSyncMarks = {"warmstone backup", 1};

std::optional<BackedUpFile> ParseFile(const Record& words) {
  if (words.size() < 4 || words.size() > 5 || words[0] != "file") return std::nullopt;
  const std::optional<uint64_t> bytes = ParseUnsigned(words[2]);
  const std::optional<uint64_t> checksum = ParseUnsigned(words[3]);
  if (!IsDatabaseFile(words[1]) || !bytes || !checksum) return std::nullopt;
  return BackedUpFile{words[1], *bytes, *checksum, words.size() == 5 ? words[4] : ""};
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

Record SealOf(const Inventory& inventory, const RecordFormat& format) {
  return {"checksum", std::to_string(Hash64(FormatRecords(format, RecordsOf(inventory))))};
}

}  // namespace

std::string FormatInventory(const Inventory& inventory) {
  std::vector<Record> records = RecordsOf(inventory);
  records.push_back(SealOf(inventory, kInventoryFormat));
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
    if (const std::optional<BackedUpFile> file = ParseFile(words)) {
      inventory.push_back(*file);
      return names.insert(file->name).second;
    }
    sealed = words == SealOf(inventory, format);
    return sealed;
  }));
  if (sealed && !inventory.empty() && inventory.back().name == "CURRENT") return inventory;
  return Status(StatusCode::kCorruption, "it does not end with CURRENT and a checksum");
}

Result<Inventory> ReadInventory(const Directory& backup) {
  const Result<std::string> text = backup.Read(kInventoryFile);
  if (text.status().not_found() || backup.Lacks("CURRENT")) {
    return Status(StatusCode::kNotFound, "there is no finished backup in " + backup.path());
  }
  WARMSTONE_RETURN_IF_ERROR(text.status());
  Result<Inventory> inventory = ParseInventory(*text);
  if (inventory.ok()) return inventory;
  return Status(inventory.status().code(),
                backup / kInventoryFile + ": " + inventory.status().message());
}

}  // namespace warmstone
