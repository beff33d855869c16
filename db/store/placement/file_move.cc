#include "db/store/placement/file_move.h"

#include <utility>

#include "db/rocks/status.h"
#include "db/store/placement/placed_file_system.h"
#include "util/errors.h"
#include "util/guard.h"

namespace warmstone {

FileMove::FileMove(PlacedFileSystem& files, const Placement& placement, PlacedDirectoryPtr placed,
                   Interruption interruption)
    : files_(files),
      placement_(placement),
      placed_(std::move(placed)),
      interruption_(std::move(interruption)) {}

FileMove::~FileMove() {
  IgnoringExceptions([this] {
    for (const auto& [name, copy] : copies_) static_cast<void>(destination().Delete(copy));
  });
}

Status FileMove::Copy(const std::vector<std::string>& names) {
  const Directory& home = placement_.home();
  for (const std::string& name : names) {
    if (copies_.contains(name) || IsThere(name)) continue;
    const std::string& copy = copies_[name] =
        placed_ ? PlacedDirectory::NewFileName(name) : NewDraftName();
    uint64_t bytes = 0;
    Status status = FromRocksDb(files_.GetFileSize(home / name, {}, &bytes, nullptr));
    if (status.ok())
      status =
          CopyAndVerify({files_, home / name}, {files_, destination() / copy}, bytes, interruption_)
              .status();
    if (status.ok()) continue;
    WARMSTONE_RETURN_IF_ERROR(destination().Delete(copy));
    copies_.erase(name);
    // A link that dangles is no deletion.
    if (!home.Lacks(name) || ReadLink(home, name)) return status;
  }
  return {};
}

Status FileMove::Switch() {
  if (copies_.empty()) return {};
  const Directory& home = placement_.home();
  if (placed_ != nullptr) WARMSTONE_RETURN_IF_ERROR(placed_->CheckInPlace());
  WARMSTONE_RETURN_IF_ERROR(destination().Sync());
  std::vector<std::string> unlinked;
  Status status;
  for (auto entry = copies_.begin(); status.ok() && entry != copies_.end();) {
    const std::string& name = entry->first;
    const std::string& copy = entry->second;
    bool switched = false;
    status = files_.Replace(
        name,
        [&] {
          Status replaced =
              placed_ ? PutLink(home, name, destination() / copy) : home.Rename(copy, name);
          switched = replaced.ok();
          return replaced;
        },
        unlinked);
    if (status.not_found()) status = {};
    entry = switched ? copies_.erase(entry) : std::next(entry);
  }
  const Status finished = unlinked.empty() ? home.Sync() : placement_.DeleteUnlinked(unlinked);
  return status.ok() ? finished : status;
}

// A link that the user made counts as a file in the store's directory.
bool FileMove::IsThere(const std::string& name) const {
  const std::optional<Link> link = ReadLink(placement_.home(), name);
  return placed_ ? link && placed_->Holds(link->target)
                 : !link || !PlacedDirectory::IsPlacedFile(link->target);
}

const Directory& FileMove::destination() const {
  return placed_ ? placed_->files() : placement_.home();
}

}  // namespace warmstone
