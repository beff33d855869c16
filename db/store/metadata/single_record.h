#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "db/store/metadata/directory.h"
#include "db/store/metadata/record_text.h"
#include "util/errors.h"

namespace warmstone {

// Reads a file that holds exactly one record. Fails as Directory::Read() and ParseRecords() do, and
// names the file.
inline Status ReadSingleRecord(const Directory& directory, std::string_view name,
                               const RecordFormat& format,
                               const std::function<bool(const Record&)>& accept) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string text, directory.Read(name));
  int count = 0;
  Status status = ParseRecords(format, text,
                               [&](const Record& words) { return ++count == 1 && accept(words); });
  if (status.ok() && count == 0) status = {StatusCode::kCorruption, "line 2 is missing"};
  return NamingFile(directory / name, status);
}

}  // namespace warmstone
