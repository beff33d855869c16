#include "db/victim/victim_cache.h"

#include <rocksdb/env_encryption.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

#include "cache/flash_cache.h"
#include "db/metrics/read_context.h"
#include "db/victim/session_secrets.h"
#include "util/coding.h"

namespace warmstone {
namespace {

using rocksdb::Slice;

// SstFileReader has no session, so it gives all such old files the same keys. The second word then
// begins with the reversed hash of an empty name; the block's offset is in the bits below.
constexpr uint64_t kNoSessionWord = 0xfe92b16224c38006;

// On flash, a value is the saved bytes and then their SavedForm.
class FlashRead final : public rocksdb::SecondaryCacheResultHandle {
 public:
  FlashRead(FlashCache& flash, const VictimKey& key, ObjectMaker make)
      : flash_(flash), key_(key), make_(std::move(make)) {}

  bool IsReady() override { return ready_; }
  void* Value() override { return object_; }
  size_t Size() override { return charge_; }

  void Wait() override {
    if (ready_) return;
    std::string value;
    const bool found = flash_.Lookup(key(), value);
    Finish(found, value);
  }

  EntryKey key() const { return key_.entry(); }

  void Finish(bool found, std::string_view value) {
    ready_ = true;
    SavedForm form;
    if (!found || value.size() < sizeof form) return;
    const Slice bytes(value.data(), value.size() - sizeof form);
    std::memcpy(&form, value.data() + bytes.size(), sizeof form);
    if (!make_(bytes, form, &object_, &charge_).ok()) object_ = nullptr;
    if (object_ != nullptr) ++ThisThreadReads().flash_block_hits;
  }

 private:
  FlashCache& flash_;
  const VictimKey key_;
  const ObjectMaker make_;
  bool ready_ = false;
  void* object_ = nullptr;  // RocksDB's to delete.
  size_t charge_ = 0;
};

}  // namespace

// RocksDB's keys are two 64-bit words. For a block they are made of its offset and of the session
// that wrote its file, so they hold for every copy of the file. Ingestion changes only a file's
// properties, which are never cached. Blobs, and blocks of files older than 6.24, are named after
// the session that reads them instead: of no use to a later one, but never mistaken by it.
std::optional<VictimKey> VictimKey::From(std::string_view cache_key) {
  std::array<uint64_t, 2> words{};
  if (cache_key.size() != sizeof words) return std::nullopt;
  std::memcpy(words.data(), cache_key.data(), sizeof words);
  const bool from_a_counter = words[0] == 0;
  if (from_a_counter || (words[1] ^ kNoSessionWord) >> kCacheKeyOffsetBits == 0)
    return std::nullopt;

  // No release promises to make its keys, or to save its blocks, as another does.
  std::array<char, sizeof words + sizeof kRocksDbRelease> bytes{};
  StoreFixed(bytes.data(), words);
  StoreFixed(&bytes[sizeof words], kRocksDbRelease);
  VictimKey key;
  key.secret_ = &SecretOfSession(words);
  key.name_ = key.secret_->Blind({bytes.data(), bytes.size()});
  return key;
}

void VictimCache::Connect(const CacheStack& caches) {
  flash_ = caches.flash();
  log_ = caches.log();
  sampler_ = caches.sampler();
  enabled_ = flash_ != nullptr;
}

void VictimCache::Disable(std::string_view reason) {
  if (enabled_.exchange(false) && log_) {
    log_(LogLevel::kError, "a secondary cache has been turned off: " + std::string(reason));
  }
}

template <typename Writer>
void VictimCache::Save(const Slice& cache_key, size_t size, SavedForm form, const Writer& write) {
  const std::optional<VictimKey> key = VictimKey::From(cache_key.ToStringView());
  const Eviction eviction = ThisThreadReads().eviction;
  if (!enabled_ || !key || size == 0 || eviction == Eviction::kDiscard ||
      flash_->MayContain(key->entry())) {
    return;
  }
  std::string value(size + sizeof form, '\0');
  if (!write(value.data())) return;
  std::memcpy(&value[size], &form, sizeof form);
  const bool spill = eviction == Eviction::kSpill;
  flash_->Offer(key->entry(), value,
                {.skip_admission = spill,
                 .compress = form.compression == rocksdb::kNoCompression,
                 .may_wait = spill});
}

void VictimCache::SaveObject(const Slice& key, void* object, const Helper& helper) {
  if (helper.size_cb == nullptr || helper.saveto_cb == nullptr) return;
  const size_t size = helper.size_cb(object);
  Save(key, size, {}, [&](char* out) { return helper.saveto_cb(object, 0, size, out).ok(); });
}

void VictimCache::SaveBytes(const Slice& key, const Slice& bytes, SavedForm form) {
  Save(key, bytes.size(), form, [&](char* out) {
    std::memcpy(out, bytes.data(), bytes.size());
    return true;
  });
}

VictimCache::Handle VictimCache::Find(const Slice& cache_key, ObjectMaker make, bool wait) {
  const std::optional<VictimKey> key = VictimKey::From(cache_key.ToStringView());
  if (!enabled_ || !key) return nullptr;
  if (sampler_ != nullptr) sampler_->NoteVictimLookup(Hash64(key->entry().bytes));
  auto read = std::make_unique<FlashRead>(*flash_, *key, std::move(make));
  if (!wait && flash_->MayContain(key->entry())) return read;
  read->Wait();  // A sure miss too, which takes no I/O and counts towards admission.
  if (read->Value() == nullptr) return nullptr;
  return read;
}

void VictimCache::WaitAll(std::vector<rocksdb::SecondaryCacheResultHandle*> handles) {
  std::erase_if(handles, [](auto* handle) { return handle == nullptr || handle->IsReady(); });
  if (handles.empty()) return;
  const auto read = [&](size_t i) -> FlashRead& { return static_cast<FlashRead&>(*handles[i]); };
  std::vector<LookupRequest> requests(handles.size());
  for (size_t i = 0; i < requests.size(); ++i) requests[i].key = read(i).key();
  flash_->LookupBatch(requests);
  for (size_t i = 0; i < requests.size(); ++i) read(i).Finish(requests[i].found, requests[i].value);
}

void VictimCache::Erase(const Slice& cache_key) {
  const std::optional<VictimKey> key = VictimKey::From(cache_key.ToStringView());
  if (enabled_ && key) flash_->Erase(key->entry());
}

rocksdb::Status VictimCache::GetCapacity(size_t& capacity_bytes) {
  capacity_bytes = enabled_ ? flash_->capacity_bytes() : 0;
  return rocksdb::Status::OK();
}

void SpillToFlash(rocksdb::Cache& block_cache, const FlashCache& flash) {
  // Only the most recent blocks go, so that a large DRAM cannot wipe out a small flash.
  const uint64_t flash_bytes = flash.capacity_bytes();
  const uint64_t free_bytes = flash_bytes - std::min(flash_bytes, flash.GetStatistics().used_bytes);
  const uint64_t spill_bytes = std::max(free_bytes, flash_bytes / 4);

  const size_t capacity_bytes = block_cache.GetCapacity();
  // RocksDB evicts on the thread that shrinks its cache.
  const auto shrink = [&block_cache](uint64_t bytes, Eviction eviction) {
    const ScopedValue purpose(ThisThreadReads().eviction, eviction);
    block_cache.SetCapacity(bytes);
  };
  shrink(std::min<uint64_t>(capacity_bytes, spill_bytes), Eviction::kDiscard);
  shrink(0, Eviction::kSpill);
  block_cache.SetCapacity(capacity_bytes);
}

Status CheckNotEncrypted(const rocksdb::FileSystem& file_system) {
  if (file_system.CheckedCast<rocksdb::EncryptedFileSystem>() == nullptr) return {};
  return {
      StatusCode::kNotSupported,
      "mode=victim has no key under which an encrypted database's blocks could outlast a restart"};
}

}  // namespace warmstone
