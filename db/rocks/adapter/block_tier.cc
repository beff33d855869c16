#include "db/rocks/adapter/block_tier.h"

#include <rocksdb/env.h>
#include <rocksdb/listener.h>
#include <rocksdb/options.h>

#include <utility>

#include "db/blocks/block_context.h"
#include "db/blocks/point_reads.h"
#include "db/blocks/warming/warmer.h"
#include "db/metrics/read_context.h"
#include "db/rocks/adapter/block_file_system.h"
#include "db/rocks/adapter/metered_file_system.h"
#include "db/rocks/adapter/readahead.h"
#include "db/rocks/adapter/sampling_file_system.h"

namespace warmstone {
namespace {

// A block that DRAM has served this often is worth a disk read to have it on flash as well.
constexpr int kHeatWorthCopying = 8;

// The user's threads and clock, with another file system. It is a listener only because that is
// how options can own it.
class InstalledEnv final : public rocksdb::EventListener {
 public:
  InstalledEnv(rocksdb::Env* users_env, std::shared_ptr<rocksdb::FileSystem> file_system)
      : env_(users_env, std::move(file_system)) {}
  InstalledEnv(std::unique_ptr<rocksdb::Env> own_env,
               std::shared_ptr<rocksdb::FileSystem> file_system)
      : own_env_(std::move(own_env)), env_(own_env_.get(), std::move(file_system)) {}

  rocksdb::Env* env() { return &env_; }

 private:
  class Env final : public rocksdb::EnvWrapper {
   public:
    Env(rocksdb::Env* target, std::shared_ptr<rocksdb::FileSystem> file_system)
        : EnvWrapper(target) {
      file_system_ = std::move(file_system);
      system_clock_ = target->GetSystemClock();
    }

    // RocksDB still deletes some files through the Env.
    rocksdb::Status DeleteFile(const std::string& path) override {
      return file_system_->DeleteFile(path, {}, nullptr);
    }
  };

  std::unique_ptr<rocksdb::Env> own_env_;
  Env env_;
};

}  // namespace

BlockTier::BlockTier(std::shared_ptr<FlashCache> flash, std::shared_ptr<Meter> meter,
                     std::shared_ptr<Sampler> sampler)
    : meter_(meter != nullptr ? std::move(meter) : std::make_shared<Meter>()),
      sampler_(std::move(sampler)) {
  if (flash != nullptr && flash->options().mode != FlashMode::kVictim) {
    context_ = std::make_shared<BlockContext>(std::move(flash), meter_);
  }
}

void BlockTier::InstallInDatabase(rocksdb::DBOptions& options,
                                  const std::shared_ptr<rocksdb::FileSystem>& base) const {
  std::shared_ptr<rocksdb::FileSystem> file_system = NewReadaheadFileSystem(
      PastFlash(base != nullptr ? base : options.env->GetFileSystem()), meter_);
  if (context_ != nullptr) {
    options.listeners.push_back(
        NewWarmingListener(context_, file_system, options.use_direct_reads));
    file_system = NewBlockFileSystem(context_, file_system);
  }
  file_system = Sampled(file_system);
  const auto installed =
      base != nullptr ? std::make_shared<InstalledEnv>(rocksdb::NewCompositeEnv(base), file_system)
                      : std::make_shared<InstalledEnv>(options.env, file_system);
  options.env = installed->env();
  options.listeners.push_back(installed);
}

void BlockTier::InstallInColumnFamily(rocksdb::ColumnFamilyOptions& options) const {
  if (context_ == nullptr) return;
  options.table_properties_collector_factories.push_back(
      NewWarmingCollectorFactory(options.comparator));
}

std::shared_ptr<rocksdb::FileSystem> BlockTier::WrapFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base) const {
  const auto disk = PastFlash(base);
  return Sampled(context_ == nullptr ? disk : NewBlockFileSystem(context_, disk));
}

std::shared_ptr<rocksdb::FileSystem> BlockTier::Sampled(
    const std::shared_ptr<rocksdb::FileSystem>& top) const {
  return sampler_ == nullptr ? top : NewSamplingFileSystem(top, sampler_, meter_);
}

std::shared_ptr<rocksdb::FileSystem> BlockTier::PastFlash(
    const std::shared_ptr<rocksdb::FileSystem>& base) const {
  return NewMeteredFileSystem(
      base, meter_,
      context_ != nullptr ? TableFiles::kIdentifiedAbove : TableFiles::kIdentifiedHere);
}

void BlockTier::SetPolicy(const std::string& column_family, CachePolicy policy) const {
  if (context_ != nullptr) context_->registry.SetPolicy(column_family, policy);
}

void BlockTier::NoteGet(uint32_t column_family_id, std::string_view key) const {
  if (context_ == nullptr || context_->flash->options().mode != FlashMode::kBlocks) return;
  const uint64_t key_hash = HotKeys::Hash(column_family_id, key);
  const BlockAddress read = std::exchange(ThisThreadReads().last_block, {});
  const BlockAddress block = context_->hot_keys.NoteGet(key_hash, read);
  if (read.bytes > 0 || block.bytes == 0) return;

  // DRAM served it, which flash would never have heard of.
  FlashCache& flash = *context_->flash;
  const PieceKey piece(block.file, Piece::kBlock, block.offset);
  if (flash.Touch(piece.entry()) || flash.Heat(piece.entry()) < kHeatWorthCopying ||
      !context_->hot_keys.TakeTurnToCopy(key_hash)) {
    return;
  }
  std::shared_ptr<TableFile> file = context_->registry.FindOpen(block.file);
  if (file == nullptr || file->policy() == CachePolicy::kNone) return;
  context_->pool.RunLater(
      [file = std::move(file), block] { CopyBlockToFlash(*file, block.offset, block.bytes); });
}

DiskStatistics BlockTier::GetDiskStatistics() const { return meter_->ReadDisk(); }

}  // namespace warmstone
