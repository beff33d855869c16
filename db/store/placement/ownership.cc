#include "db/store/placement/ownership.h"

#include <sys/stat.h>

#include <optional>

#include "db/store/metadata/record_text.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr RecordFormat kOwnerFormat = {"warmstone site", 1};
constexpr RecordFormat kGenerationFormat = {"warmstone generation", 1};

bool ParseNumberInto(std::string_view word, uint64_t& number) {
  const std::optional<uint64_t> parsed = ParseUnsigned(word);
  number = parsed.value_or(0);
  return parsed.has_value();
}

Status ReadOnlyRecord(const Directory& directory, std::string_view name, const RecordFormat& format,
                      const std::function<bool(const Record&)>& accept) {
  const Result<std::string> text = directory.Read(name);
  WARMSTONE_RETURN_IF_ERROR(text.status());
  int count = 0;
  Status status = ParseRecords(format, *text,
                               [&](const Record& words) { return ++count == 1 && accept(words); });
  if (status.ok() && count == 0) status = {StatusCode::kCorruption, "line 2 is missing"};
  return status.ok() ? status : Status(status.code(), directory / name + ": " + status.message());
}

}  // namespace

Result<DirectoryOwner> DescribeOwner(const Directory& home) {
  struct stat directory {};
  if (::stat(home.path().c_str(), &directory) != 0) return ErrnoStatus(home.path(), errno);
  DirectoryOwner owner{CanonicalPath(home.path()), directory.st_ino};
  const Status status =
      ReadOnlyRecord(home, kGenerationFile, kGenerationFormat, [&](const Record& words) {
        return words.size() == 1 && ParseNumberInto(words[0], owner.generation);
      });
  if (status.ok() || status.not_found()) return owner;
  return status;
}

Status RaiseGeneration(const Directory& home) {
  const Result<DirectoryOwner> owner = DescribeOwner(home);
  WARMSTONE_RETURN_IF_ERROR(owner.status());
  const Record next = {std::to_string(owner->generation + 1)};
  return home.Replace(kGenerationFile, FormatRecords(kGenerationFormat, {next}));
}

Result<DirectoryOwner> ReadOwner(const Directory& placed, std::string_view name) {
  DirectoryOwner owner;
  const Status status = ReadOnlyRecord(placed, name, kOwnerFormat, [&](const Record& words) {
    if (words.size() != 4 || words[0] != "owner") return false;
    owner.path = words[1];
    return ParseNumberInto(words[2], owner.inode) && ParseNumberInto(words[3], owner.generation);
  });
  if (status.ok()) return owner;
  return status.not_found() ? Status(StatusCode::kIoError, status.message()) : status;
}

Status WriteOwner(const Directory& placed, const DirectoryOwner& owner, std::string_view name) {
  const Record record = {"owner", owner.path, std::to_string(owner.inode),
                         std::to_string(owner.generation)};
  return placed.Replace(name, FormatRecords(kOwnerFormat, {record}));
}

}  // namespace warmstone
