#include "db/store/core/memory_plan.h"

#include <algorithm>
#include <string>

#include "cache/flash_settings.h"
#include "cache/memory_shares.h"
#include "db/blocks/hot_keys.h"
#include "db/rows/cache/row_codec.h"
#include "util/errors.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr uint64_t kLeastWorkBytes = 4 * kMiB;
constexpr uint64_t kLeastSharedBytes = 4 * kMiB;

// Each takes about this much beside its index, and a closed one costs a seek or two more.
int OpenFilesFor(uint64_t bytes) {
  constexpr uint64_t kBytesPerOpenFile = 8 * kKiB;
  return static_cast<int>(std::clamp<uint64_t>(bytes / kBytesPerOpenFile, 320, 1 << 22));
}

MemoryPlan PlanWithoutLimit(const Options& options) {
  const uint64_t index_bytes = std::max(64 * kMiB, options.dram_cache_bytes / 2);
  return {.cache_bytes = options.dram_cache_bytes,
          .write_buffer_bytes = options.write_buffer_bytes,
          .index_bytes = index_bytes,
          .open_files = OpenFilesFor(index_bytes),
          .flash_index_bytes = options.flash.index_memory_bytes,
          .dictionary_bytes = RowCodec::kUsualMemoryBytes,
          .compaction_readahead_bytes = 2 * kMiB,
          .table_file_bytes = 128 * kMiB,
          .first_level_bytes = 256 * kMiB};
}

// What no setting sizes.
uint64_t FlashOverheadBytes(const FlashOptions& flash) {
  if (flash.devices.empty()) return 0;
  return FlashBufferBytes(flash) + HotKeys::MemoryBytes(TotalFlashBytes(flash), flash.mode);
}

}  // namespace

Result<MemoryPlan> PlanMemory(const Options& options) {
  MemoryPlan plan = PlanWithoutLimit(options);
  const uint64_t limit_bytes = options.memory_bytes;
  if (limit_bytes == 0) return plan;

  const Options defaults;
  const bool has_flash = !options.flash.devices.empty();
  const bool cache_is_given = options.dram_cache_bytes != defaults.dram_cache_bytes;
  const bool buffer_is_given = options.write_buffer_bytes != defaults.write_buffer_bytes;
  uint64_t taken_bytes = 0;
  std::string takers;
  const auto take = [&](bool wanted, uint64_t bytes, const std::string& taker) {
    if (!wanted || bytes == 0) return;
    taken_bytes += bytes;
    takers += FormatSize(bytes) + " for " + taker + ", ";
  };
  take(cache_is_given, options.dram_cache_bytes, "the DRAM cache");
  take(buffer_is_given, 2 * options.write_buffer_bytes, "two write buffers");
  take(has_flash, options.flash.index_memory_bytes, "the flash index");
  take(has_flash, FlashOverheadBytes(options.flash), "the buffers of flash of that size");
  // For flushes, compactions and the reads under way.
  const uint64_t work_bytes = std::max(kLeastWorkBytes, std::min(limit_bytes / 16, kGiB));
  if (taken_bytes + work_bytes + kLeastSharedBytes > limit_bytes) {
    return InvalidArgument(
        "a memory limit of " + FormatSize(limit_bytes) + " is too little: the store needs " +
        takers + (takers.empty() ? "" : "and ") + FormatSize(work_bytes + kLeastSharedBytes) +
        " to work in, so " + FormatSize(taken_bytes + work_bytes + kLeastSharedBytes) + " in all");
  }

  const uint64_t shared_bytes = limit_bytes - taken_bytes - work_bytes;
  uint64_t left_bytes = shared_bytes;
  const auto share = [&](uint64_t divisor, uint64_t most_bytes) {
    const uint64_t bytes = std::min(shared_bytes / divisor, most_bytes);
    left_bytes -= bytes;
    return bytes;
  };
  if (has_flash && plan.flash_index_bytes == 0) {
    plan.derives_flash_index = true;
    plan.flash_index_bytes = share(4, IndexMemoryBytes(options.flash));
  }
  plan.dictionary_bytes = has_flash ? share(32, plan.dictionary_bytes) : 0;
  if (buffer_is_given) {
    plan.all_write_buffer_bytes = 2 * options.write_buffer_bytes;
  } else {
    const uint64_t usual_bytes = 3 * defaults.write_buffer_bytes;
    plan.all_write_buffer_bytes = share(4, std::max(usual_bytes, shared_bytes / 32));
    plan.write_buffer_bytes = std::min(plan.all_write_buffer_bytes / 2, plan.write_buffer_bytes);
  }
  plan.index_bytes = share(cache_is_given ? 4 : 8, UINT64_MAX);
  plan.open_files = OpenFilesFor(share(8, UINT64_MAX));
  if (!cache_is_given) plan.cache_bytes = left_bytes;

  plan.compaction_readahead_bytes = std::min(plan.compaction_readahead_bytes, work_bytes / 32);
  // Or each few small write buffers would have all of the first level rewritten.
  const uint64_t batch_bytes = 8 * std::max(plan.write_buffer_bytes, kMiB);
  plan.table_file_bytes = std::min(plan.table_file_bytes, batch_bytes);
  plan.first_level_bytes = std::min(plan.first_level_bytes, batch_bytes);
  return plan;
}

}  // namespace warmstone
