// rocksdb::SecondaryCache has changed its methods four times since 7.8. This gives it one shape.
#pragma once

#include <rocksdb/secondary_cache.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "db/rocks/compat.h"

namespace warmstone {

inline constexpr uint16_t kRocksDbRelease = ROCKSDB_MAJOR * 256 + ROCKSDB_MINOR;

// What RocksDB says of the bytes that it saves, and wants to be told when it gets them back. The
// default is an uncompressed block.
struct SavedForm {
  uint8_t compression = 0;  // A rocksdb::CompressionType.
  uint8_t tier = 0;         // A rocksdb::CacheTier.
};

// Makes RocksDB's object from saved bytes, and says how much memory it takes.
using ObjectMaker = std::function<rocksdb::Status(const rocksdb::Slice& bytes, SavedForm form,
                                                  void** object, size_t* charge)>;

class PortableSecondaryCache : public rocksdb::SecondaryCache {
 public:
  using Helper = rocksdb::Cache::CacheItemHelper;
  using Handle = std::unique_ptr<rocksdb::SecondaryCacheResultHandle>;

  rocksdb::Status Insert(const rocksdb::Slice& key, void* object, const Helper* helper
#if WARMSTONE_ROCKSDB_AT_LEAST(8, 6)
                         ,
                         bool /*force_insert*/
#endif
                         ) final {
    SaveObject(key, object, *helper);
    return rocksdb::Status::OK();
  }

#if WARMSTONE_ROCKSDB_AT_LEAST(8, 7)
  rocksdb::Status InsertSaved(const rocksdb::Slice& key, const rocksdb::Slice& saved,
                              rocksdb::CompressionType compression, rocksdb::CacheTier tier) final {
    SaveBytes(key, saved, {static_cast<uint8_t>(compression), static_cast<uint8_t>(tier)});
    return rocksdb::Status::OK();
  }
#endif

  // `kept` is always false, so that RocksDB offers the block again when it evicts it: by then it
  // may have left this cache.
#if WARMSTONE_ROCKSDB_AT_LEAST(7, 10)
  Handle Lookup(const rocksdb::Slice& key, const Helper* helper,
                rocksdb::Cache::CreateContext* context, bool wait, bool /*advise_erase*/,
#if WARMSTONE_ROCKSDB_AT_LEAST(8, 10)
                rocksdb::Statistics* /*statistics*/,
#endif
                bool& kept) final {
    kept = false;
    const auto make = [helper, context](const rocksdb::Slice& bytes,
                                        [[maybe_unused]] SavedForm form, void** object,
                                        size_t* charge) {
      return helper->create_cb(bytes,
#if WARMSTONE_ROCKSDB_AT_LEAST(8, 7)
                               static_cast<rocksdb::CompressionType>(form.compression),
                               static_cast<rocksdb::CacheTier>(form.tier),
#endif
                               context, /*allocator=*/nullptr, object, charge);
    };
    return Find(key, make, wait);
  }
#else
  Handle Lookup(const rocksdb::Slice& key, const rocksdb::Cache::CreateCallback& create, bool wait,
                bool /*advise_erase*/, bool& kept) final {
    kept = false;
    // In 7.8, block_cache_compressed saves other bytes under the block cache's keys. Only the type
    // of its callback gives it away, and it always looks a block up before it saves one.
    if (std::string_view(create.target_type().name()).find("CallbackINS_13BlockContents") !=
        std::string_view::npos) {
      Disable("block_cache_compressed cannot have a secondary cache");
    }
    const auto make = [create](const rocksdb::Slice& bytes, SavedForm, void** object,
                               size_t* charge) {
      return create(bytes.data(), bytes.size(), object, charge);
    };
    return Find(key, make, wait);
  }
#endif

  bool SupportForceErase() const final { return false; }

 protected:
  virtual void SaveObject(const rocksdb::Slice& key, void* object, const Helper& helper) = 0;
  virtual void SaveBytes(const rocksdb::Slice& key, const rocksdb::Slice& bytes,
                         SavedForm form) = 0;
  // Null for a miss. Unless `wait`, the handle may be pending.
  virtual Handle Find(const rocksdb::Slice& key, ObjectMaker make, bool wait) = 0;
  // From now on, saves and finds nothing.
  virtual void Disable(std::string_view reason) = 0;
};

}  // namespace warmstone
