#include "db/refill/record_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>
#include <utility>

#include "device/permissions.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Several times what the largest part takes.
constexpr off_t kMostHotPartBytes = off_t{32} << 20;

std::string PathOfHotPart(const std::string& directory, const HotPartName& name) {
  return directory + "/" + name.FileName();
}

std::string PathOfHotDraft(const std::string& directory) {
  return directory + "/" + std::string(kHotPartStem) + ".new";
}

// Exclusive, so that nothing is written through a link that somebody has left under that name.
Status WriteHotDraft(const std::string& directory, std::string_view bytes) {
  const std::string path = PathOfHotDraft(directory);
  WARMSTONE_RETURN_IF_ERROR(CheckFileSizeLimit(path, bytes.size()));
  WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions permissions, ReadPermissions(directory));
  ::unlink(path.c_str());
  WARMSTONE_ASSIGN_OR_RETURN(const Descriptor file, CreateFileWith(path, permissions.inside));
  WARMSTONE_RETURN_IF_ERROR(WriteFully(file, path, 0, bytes));
  return ::fdatasync(file.get()) == 0 ? Status() : ErrnoStatus(path, errno);
}

}  // namespace

std::vector<std::string> ListNamesEndingIn(const std::string& directory, std::string_view suffix) {
  std::vector<std::string> names;
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> listing(::opendir(directory.c_str()), close);
  if (listing == nullptr) return names;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own.
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name.ends_with(suffix)) names.emplace_back(name);
  }
  return names;
}

std::vector<HotPartName> ListHotParts(const std::string& directory) {
  std::vector<HotPartName> parts;
  for (const std::string& name : ListNamesEndingIn(directory, "")) {
    if (const std::optional<HotPartName> part = HotPartName::Parse(name)) parts.push_back(*part);
  }
  std::sort(parts.begin(), parts.end());
  return parts;
}

std::optional<std::string> ReadHotPart(const std::string& directory, const HotPartName& name) {
  const Descriptor file(::open(PathOfHotPart(directory, name).c_str(),
                               O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat facts {};
  if (file.get() < 0 || ::fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode) ||
      facts.st_size > kMostHotPartBytes) {
    return std::nullopt;
  }
  std::string bytes(static_cast<size_t>(facts.st_size), '\0');
  const ssize_t count =
      RetryIfInterrupted([&] { return ::read(file.get(), bytes.data(), bytes.size()); });
  return count == facts.st_size ? std::optional(std::move(bytes)) : std::nullopt;
}

Status WriteHotPart(const std::string& directory, const HotPartName& name, std::string_view bytes) {
  const std::string draft = PathOfHotDraft(directory);
  const std::string path = PathOfHotPart(directory, name);
  Status status = WriteHotDraft(directory, bytes);
  if (status.ok() && ::rename(draft.c_str(), path.c_str()) != 0) status = ErrnoStatus(path, errno);
  if (!status.ok()) ::unlink(draft.c_str());
  return status;
}

void DeleteHotPart(const std::string& directory, const HotPartName& name) {
  ::unlink(PathOfHotPart(directory, name).c_str());
}

Status CopyHotParts(
    const std::string& directory,
    const std::function<Status(const std::string& name, std::string_view bytes)>& write) {
  // A part that is replaced between the listing and its turn has a new name in the next listing.
  constexpr int kMostListings = 3;
  std::set<std::pair<uint64_t, uint64_t>> copied;
  bool missed_one = true;
  for (int round = 0; round < kMostListings && std::exchange(missed_one, false); ++round) {
    for (const HotPartName& name : ListHotParts(directory)) {
      if (copied.contains({name.generation, name.number})) continue;
      const std::optional<std::string> bytes = ReadHotPart(directory, name);
      missed_one = missed_one || !bytes;
      if (!bytes) continue;
      WARMSTONE_RETURN_IF_ERROR(write(name.FileName(), *bytes));
      copied.insert({name.generation, name.number});
    }
  }
  return {};
}

void RemoveOrphanedHotParts(const std::string& directory) {
  if (::access((directory + "/CURRENT").c_str(), F_OK) == 0 || errno != ENOENT) return;
  for (const HotPartName& name : ListHotParts(directory)) DeleteHotPart(directory, name);
  ::unlink(PathOfHotDraft(directory).c_str());
}

}  // namespace warmstone
