#include "db/store/metadata/flash_key.h"

#include "cache/common/secret.h"
#include "db/store/metadata/file_names.h"
#include "db/store/metadata/record_text.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr RecordFormat kFlashKeyFormat = {"warmstone key", 1};

}  // namespace

Result<std::string> ReadFlashKey(const Directory& home) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string text, home.Read(kFlashKeyFile));
  Result<std::string> key = Status(StatusCode::kCorruption, home / kFlashKeyFile + " holds no key");
  const Status status = ParseRecords(kFlashKeyFormat, text, [&key](const Record& words) {
    if (words.size() != 2 || words[0] != "rows" || words[1].size() != kSecretMaterialBytes)
      return false;
    key = words[1];
    return true;
  });
  if (!status.ok()) key = NamingFile(home / kFlashKeyFile, status);
  return key;
}

Status WriteFlashKey(const Directory& home, const std::string& key) {
  return home.Replace(kFlashKeyFile, FormatRecords(kFlashKeyFormat, {{"rows", key}}));
}

}  // namespace warmstone
