#include "db/store/placement/ownership.h"

#include <optional>

#include "db/store/metadata/directory_lock.h"
#include "db/store/metadata/single_record.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

constexpr RecordFormat kOwnerFormat = {"warmstone site", 1};
constexpr RecordFormat kGenerationFormat = {"warmstone generation", 1};

}  // namespace

Result<DirectoryOwner> DescribeOwner(const Directory& home) {
  const std::optional<Inode> inode = InodeOf(home.path());
  if (!inode) return ErrnoStatus(home.path(), errno);
  DirectoryOwner owner{CanonicalPath(home.path()), inode->number};
  const Status status =
      ReadSingleRecord(home, kGenerationFile, kGenerationFormat, [&](const Record& words) {
        return words.size() == 1 && ParseNumberInto(words[0], owner.generation);
      });
  if (status.ok() || status.not_found()) return owner;
  return status;
}

Status RaiseGeneration(const Directory& home) {
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryOwner owner, DescribeOwner(home));
  const Record next = {std::to_string(owner.generation + 1)};
  return home.Replace(kGenerationFile, FormatRecords(kGenerationFormat, {next}));
}

Result<DirectoryOwner> ReadOwner(const Directory& placed, std::string_view name) {
  DirectoryOwner owner;
  const Status status = ReadSingleRecord(placed, name, kOwnerFormat, [&](const Record& words) {
    if (words.size() != 4 || words[0] != "owner") return false;
    owner.path = words[1];
    return ParseNumberInto(words[2], owner.inode) && ParseNumberInto(words[3], owner.generation);
  });
  if (status.ok()) return owner;
  return status.not_found() ? Status(StatusCode::kIoError, status.message()) : status;
}

Status WriteOwner(const Directory& home, const Directory& placed, std::string_view name) {
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryOwner us, DescribeOwner(home));
  const Record record = {"owner", us.path, std::to_string(us.inode), std::to_string(us.generation)};
  return placed.Replace(name, FormatRecords(kOwnerFormat, {record}));
}

}  // namespace warmstone
