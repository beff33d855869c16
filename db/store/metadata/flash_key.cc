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
  return home.ReadAs(kFlashKeyFile, [](std::string_view text) -> Result<std::string> {
    std::string key;
    WARMSTONE_RETURN_IF_ERROR(ParseRecords(kFlashKeyFormat, text, [&key](const Record& words) {
      key = words.back();
      return words.size() == 2 && words[0] == "rows";
    }));
    if (key.size() == kSecretMaterialBytes) return key;
    return Status(StatusCode::kCorruption, "it holds no key");
  });
}

Status WriteFlashKey(const Directory& home, const std::string& key) {
  return home.Replace(kFlashKeyFile, FormatRecords(kFlashKeyFormat, {{"rows", key}}));
}

}  // namespace warmstone
