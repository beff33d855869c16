#include "db/store/metadata/flash_key.h"

#include "cache/common/secret.h"
#include "db/store/metadata/file_names.h"
#include "db/store/metadata/single_record.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr RecordFormat kFlashKeyFormat = {"warmstone key", 1};

}  // namespace

Result<std::string> ReadFlashKey(const Directory& home) {
  std::string key;
  const auto accept = [&key](const Record& words) {
    key = words.back();
    return words.size() == 2 && words[0] == "rows" && key.size() == kSecretMaterialBytes;
  };
  WARMSTONE_RETURN_IF_ERROR(ReadSingleRecord(home, kFlashKeyFile, kFlashKeyFormat, accept));
  return key;
}

Status WriteFlashKey(const Directory& home, const std::string& key) {
  return home.Replace(kFlashKeyFile, FormatRecords(kFlashKeyFormat, {{"rows", key}}));
}

}  // namespace warmstone
