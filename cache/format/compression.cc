#include "cache/format/compression.h"

#include <zstd.h>

#include <memory>

#include "cache/format/layout.h"
#include "util/counter.h"
#include "util/fork.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

// Every frame starts with these bytes, so they are not stored: they would be 3% of a small row.
constexpr std::string_view kFrameMagic = "\x28\xb5\x2f\xfd";
// Below this a frame's own overhead eats the gain.
constexpr size_t kMinValueBytes = 48;

// Contexts are large, so threads share a few instead of having one each.
struct alignas(kCacheLineBytes) Contexts {
  Mutex mutex;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compress GUARDED_BY(mutex){nullptr,
                                                                                  ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompress GUARDED_BY(mutex){nullptr,
                                                                                    ZSTD_freeDCtx};
};

Contexts& ThisThreadsContexts() { return OfThisProcess<ThreadSlots<Contexts>>().mine(); }

// Building a Huffman table costs microseconds, and its description eats the gain on a small value.
// Negative levels skip it.
int LevelFor(size_t value_bytes) { return value_bytes < 512 ? -1 : 1; }

}  // namespace

bool CompressValue(std::string_view value, std::string& compressed) {
  if (value.size() < kMinValueBytes) return false;
  compressed.resize(ZSTD_compressBound(value.size()));
  Contexts& contexts = ThisThreadsContexts();
  const MutexLock lock(contexts.mutex);
  if (!contexts.compress) contexts.compress.reset(ZSTD_createCCtx());
  if (!contexts.compress) return false;
  const size_t frame_bytes =
      ZSTD_compressCCtx(contexts.compress.get(), compressed.data(), compressed.size(), value.data(),
                        value.size(), LevelFor(value.size()));
  if (ZSTD_isError(frame_bytes) != 0) return false;
  if (frame_bytes - kFrameMagic.size() > value.size() - value.size() / 16) return false;
  compressed.resize(frame_bytes);
  compressed.erase(0, kFrameMagic.size());
  return true;
}

bool DecompressValue(std::string_view compressed, std::string& value) {
  std::string frame;
  frame.reserve(kFrameMagic.size() + compressed.size());
  frame.append(kFrameMagic).append(compressed);
  // Also catches zstd's two error values, which are huge.
  const auto value_bytes = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (value_bytes > kMaxRegionBytes) return false;
  value.resize(value_bytes);
  Contexts& contexts = ThisThreadsContexts();
  const MutexLock lock(contexts.mutex);
  if (!contexts.decompress) contexts.decompress.reset(ZSTD_createDCtx());
  return contexts.decompress &&
         ZSTD_decompressDCtx(contexts.decompress.get(), value.data(), value.size(), frame.data(),
                             frame.size()) == value_bytes;
}

}  // namespace warmstone
