#include "db/blocks/file_registry.h"

#include <utility>

#include "db/blocks/table_file.h"

namespace warmstone {

void FileRegistry::SetPolicy(const std::string& column_family, CachePolicy policy) {
  std::vector<std::shared_ptr<FileRecord>> evicted;
  {
    const MutexLock lock(mutex_);
    const CachePolicy before = policies_[column_family].exchange(policy);
    // Kept blocks would not age out.
    if (before == policy || (policy != CachePolicy::kNone && before != CachePolicy::kKeep)) return;
    for (const auto& [identity, entry] : entries_) {
      if (entry.record->layout.column_family == column_family) evicted.push_back(entry.record);
    }
  }
  for (const auto& record : evicted) Free(*record);
}

CachePolicy FileRegistry::PolicyOf(const std::string& column_family) const {
  const MutexLock lock(mutex_);
  const auto found = policies_.find(column_family);
  return found == policies_.end() ? CachePolicy::kDefault : found->second.load();
}

void FileRegistry::NoteCreated(const std::string& path) {
  Remove(path);
  const MutexLock lock(mutex_);
  if (created_.size() >= kMaxClosedFiles) created_.clear();
  created_.insert(path);
}

bool FileRegistry::MayBeOnFlashUnseen(const std::string& path) const {
  const MutexLock lock(mutex_);
  return !knows_all_ && !identities_.contains(path) && !created_.contains(path);
}

std::shared_ptr<FileRecord> FileRegistry::Add(const std::string& path, TableLayout layout) {
  std::shared_ptr<FileRecord> record;
  std::shared_ptr<FileRecord> replaced;
  {
    const MutexLock lock(mutex_);
    const FileIdentity identity = layout.identity;
    const auto known = identities_.find(path);
    if (known != identities_.end() && known->second == identity) return entries_[identity].record;
    const bool created_here = created_.contains(path);
    replaced = Unlink(path);
    if (entries_.size() >= prune_at_) ForgetClosedFiles();

    Entry& entry = entries_[identity];
    if (entry.record == nullptr) {
      const std::atomic<CachePolicy>& policy = policies_[layout.column_family];
      entry.record = std::make_shared<FileRecord>(std::move(layout), policy);
      entry.record->may_be_on_flash = !created_here && !knows_all_;
    }
    entry.paths.push_back(path);
    identities_[path] = identity;
    record = entry.record;
  }
  if (replaced != nullptr) Free(*replaced);
  if (record->policy == CachePolicy::kNone) Free(*record);
  return record;
}

std::shared_ptr<FileRecord> FileRegistry::Find(const std::string& path) const {
  const MutexLock lock(mutex_);
  const auto known = identities_.find(path);
  return known == identities_.end() ? nullptr : entries_.at(known->second).record;
}

void FileRegistry::Remove(const std::string& path) {
  MutexLock lock(mutex_);
  const std::shared_ptr<FileRecord> record = Unlink(path);
  lock.unlock();
  if (record != nullptr) Free(*record);
}

std::vector<std::string> FileRegistry::PathsOf(const FileIdentity& identity) const {
  const MutexLock lock(mutex_);
  const auto entry = entries_.find(identity);
  return entry == entries_.end() ? std::vector<std::string>() : entry->second.paths;
}

bool FileRegistry::HasGroupUnder(uint32_t group, const std::string& prefix) const {
  const MutexLock lock(mutex_);
  for (auto entry = entries_.lower_bound({uint64_t{group} << 32, 0});
       entry != entries_.end() && GroupOf(entry->first) == group; ++entry) {
    for (const std::string& path : entry->second.paths) {
      if (path.starts_with(prefix)) return true;
    }
  }
  return false;
}

FileRegistry::Opening FileRegistry::NoteOpened(const std::shared_ptr<TableFile>& file) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(file->layout().identity);
  if (found == entries_.end()) return {};
  Entry& entry = found->second;
  if (!entry.handle.expired()) return {.earlier = entry.handle};
  entry.handle = file;
  return {.closings = entry.openings++};
}

std::shared_ptr<TableFile> FileRegistry::FindOpen(const FileIdentity& identity) const {
  const MutexLock lock(mutex_);
  const auto entry = entries_.find(identity);
  return entry == entries_.end() ? nullptr : entry->second.handle.lock();
}

std::shared_ptr<FileRecord> FileRegistry::Unlink(const std::string& path) {
  created_.erase(path);
  const auto known = identities_.extract(path);
  if (known.empty()) return nullptr;
  const auto entry = entries_.find(known.mapped());
  std::erase(entry->second.paths, path);
  if (!entry->second.paths.empty()) return nullptr;
  std::shared_ptr<FileRecord> record = std::move(entry->second.record);
  entries_.erase(entry);
  record->gone = true;
  return record;
}

void FileRegistry::ForgetClosedFiles() {
  std::erase_if(entries_, [this](const auto& entry) REQUIRES(mutex_) {
    const std::shared_ptr<FileRecord>& record = entry.second.record;
    if (record.use_count() == 1 && record->may_be_on_flash) knows_all_ = false;
    return record.use_count() == 1;
  });
  std::erase_if(identities_, [&](const auto& known)
                                 REQUIRES(mutex_) { return !entries_.contains(known.second); });
  prune_at_ = 2 * entries_.size() + kMaxClosedFiles;
}

}  // namespace warmstone
