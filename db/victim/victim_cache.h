#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "db/rocks/secondary_cache_compat.h"
#include "db/tier/cache_stack.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

// The name on flash of an entry of RocksDB's block cache or blob cache.
class VictimKey {
 public:
  // Nothing for a key that may mean other bytes in another process or another cache.
  static std::optional<VictimKey> From(std::string_view cache_key);

  // Borrows from this object.
  EntryKey entry() const {
    return {EntryKind::kBlock,
            {reinterpret_cast<const char*>(name_.data()), sizeof name_},
            secret_,
            static_cast<uint32_t>(name_[1])};
  }

 private:
  VictimKey() = default;

  // Its length alone sets it apart from the block cache's keys, with which it may share a flash.
  Secret::Digest name_{};
  const Secret* secret_ = nullptr;
};

// Keeps on flash, compressed, what RocksDB evicts from DRAM. Safe from many threads.
class VictimCache : public PortableSecondaryCache {
 public:
  // It holds nothing until this is called, which is before its first use.
  void Connect(const CacheStack& caches);

  const char* Name() const override { return "warmstone"; }
  void Erase(const rocksdb::Slice& key) override;
  // Reads for all the handles together.
  void WaitAll(std::vector<rocksdb::SecondaryCacheResultHandle*> handles) override;
  rocksdb::Status GetCapacity(size_t& capacity_bytes) override;

 protected:
  void SaveObject(const rocksdb::Slice& key, void* object, const Helper& helper) override;
  void SaveBytes(const rocksdb::Slice& key, const rocksdb::Slice& bytes, SavedForm form) override;
  Handle Find(const rocksdb::Slice& key, ObjectMaker make, bool wait) override;
  void Disable(std::string_view reason) override;

 private:
  // `write` fills a buffer of `size` bytes, and is called only if they are wanted.
  template <typename Writer>
  void Save(const rocksdb::Slice& cache_key, size_t size, SavedForm form, const Writer& write);

  std::shared_ptr<FlashCache> flash_;
  LogFunction log_;
  std::shared_ptr<Sampler> sampler_;
  std::atomic<bool> enabled_ = false;
};

// Moves what `block_cache` holds into the VictimCache behind it, which is on `flash`. RocksDB drops
// it at shutdown, though it is the hottest data of all. `block_cache` is an LRU cache, and may be
// in use.
void SpillToFlash(rocksdb::Cache& block_cache, const FlashCache& flash);

// An encrypted database's blocks cannot be kept past a restart, so this fails with kNotSupported if
// one of RocksDB's encrypting file systems is among the layers of `file_system`.
Status CheckNotEncrypted(const rocksdb::FileSystem& file_system);

}  // namespace warmstone
