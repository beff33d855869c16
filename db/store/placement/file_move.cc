#include "db/store/placement/file_move.h"

#include "util/errors.h"
#include "util/guard.h"

namespace warmstone {

FileMove::~FileMove() {
  IgnoringExceptions([this] {
    for (const auto& [name, copy] : copies_) static_cast<void>(destination_.Delete(copy));
  });
}

Status FileMove::Copy(const std::vector<std::string>& names) {
  const Directory& home = placement_.home();
  for (const std::string& name : names) {
    if (copies_.contains(name) || IsThere(name)) continue;
    const std::string& copy = NameCopy(name);
    const Result<uint64_t> bytes = Directory(files_, home.path()).SizeOf(name);
    const Result<uint64_t> copied =
        bytes.ok() ? CopyAndVerify({files_, home / name}, {files_, destination_ / copy}, *bytes,
                                   interruption_)
                   : bytes;
    if (copied.ok()) continue;
    WARMSTONE_RETURN_IF_ERROR(destination_.Delete(copy));
    copies_.erase(name);
    // A link that dangles is no deletion.
    if (!home.Lacks(name) || ReadLink(home, name)) return copied.status();
  }
  return {};
}

Status FileMove::Rewrite(const std::string& name,
                         const std::function<Status(const FileIn& copy)>& write) {
  return write({files_, destination_ / NameCopy(name)});
}

const std::string& FileMove::NameCopy(const std::string& name) {
  return copies_[name] = placed_ ? PlacedDirectory::NewFileName(name) : NewDraftName();
}

Status FileMove::Switch() {
  if (copies_.empty()) return {};
  const Directory& home = placement_.home();
  if (placed_ != nullptr) WARMSTONE_RETURN_IF_ERROR(placed_->CheckInPlace());
  WARMSTONE_RETURN_IF_ERROR(destination_.Sync());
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
              placed_ ? PutLink(home, name, destination_ / copy) : home.Rename(copy, name);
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

}  // namespace warmstone
