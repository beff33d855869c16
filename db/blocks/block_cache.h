#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cache/flash_cache.h"
#include "cache/scan_filter.h"
#include "db/blocks/file_registry.h"
#include "db/blocks/hot_keys.h"
#include "db/blocks/read_pool.h"
#include "db/blocks/table_file.h"

namespace warmstone {

// Keeps the blocks of table files on flash, for any number of databases and disks. It must outlive
// its TableFiles. Safe from many threads.
class BlockCache {
 public:
  explicit BlockCache(std::shared_ptr<FlashCache> flash) : flash_(std::move(flash)) {}

  // Reads the end of `file` into `tail`. Null unless that identifies a table file fit for caching.
  std::shared_ptr<TableFile> Identify(std::shared_ptr<DiskFile> file, FileWindow& tail);
  // Null if the file cannot be opened or identified.
  std::shared_ptr<TableFile> Open(Disk& disk, const std::string& path, bool direct);
  // The same, but prefers RocksDB's handle, which a follower can still read through when the
  // writer has deleted the file.
  std::shared_ptr<TableFile> FindOrOpen(Disk& disk, const std::string& path, bool direct);

  // These call the function, which does the deed on the disk and says whether it worked. They only
  // free space: a file that changes unseen gets another identity when it is next opened.
  void Delete(Disk& disk, const std::string& path, const std::function<bool()>& unlink);
  void Rename(const std::string& from, const std::string& to, const std::function<bool()>& rename);

  // See CacheStack::NoteGet().
  void NoteGet(uint32_t column_family_id, std::string_view key);

  // The engine always has some of its space on the way to being reused.
  uint64_t usable_bytes() const { return flash_->capacity_bytes() / 5 * 4; }
  FlashCache& flash() const { return *flash_; }
  FileRegistry& registry() { return registry_; }
  ScanFilter& scan_filter() { return scan_filter_; }
  HotKeys& hot_keys() { return hot_keys_; }
  ReadPool& pool() { return pool_; }

 private:
  const std::shared_ptr<FlashCache> flash_;
  FileRegistry registry_{*flash_};
  ScanFilter scan_filter_{usable_bytes() / kExtentBytes};
  HotKeys hot_keys_{flash_->capacity_bytes(), flash_->options().mode};
  ReadPool pool_;  // Last, because its reads use the rest.
};

// A cache, and the disk that one database reads through it.
struct BlockLayer {
  std::shared_ptr<BlockCache> cache;
  std::shared_ptr<Disk> disk;
};

}  // namespace warmstone
