#include "cache/format/compression.h"

#include <zdict.h>
#include <zstd.h>

#include <algorithm>

#include "cache/format/layout.h"
#include "util/coding.h"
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
  // These two are null if memory is short.
  ZSTD_CCtx* Compressor() REQUIRES(mutex) {
    if (!compress) compress.reset(ZSTD_createCCtx());
    return compress.get();
  }
  ZSTD_DCtx* Decompressor() REQUIRES(mutex) {
    if (!decompress) decompress.reset(ZSTD_createDCtx());
    return decompress.get();
  }

  Mutex mutex;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compress GUARDED_BY(mutex){nullptr,
                                                                                  ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompress GUARDED_BY(mutex){nullptr,
                                                                                    ZSTD_freeDCtx};
  std::string room_for_frame GUARDED_BY(mutex);
  std::string room_for_value GUARDED_BY(mutex);  // A block does not say how long its value is.
};

Contexts& ThisThreadsContexts() { return OfThisProcess<ThreadSlots<Contexts>>().mine(); }

// Building a Huffman table costs microseconds, and its description eats the gain on a small value.
// Negative levels skip it.
int LevelFor(size_t value_bytes) { return value_bytes < 512 ? -1 : 1; }

bool SavesEnough(size_t compressed_bytes, size_t value_bytes) {
  return compressed_bytes < value_bytes && compressed_bytes <= value_bytes - value_bytes / 16;
}

// The best of the levels that always take the dictionary's entropy tables, and so are quick.
constexpr int kDictionaryLevel = 3;

// These follow RFC 8878. The header says no more than that the window is 128 KiB.
constexpr std::string_view kBareFrameHeader{"\x28\xb5\x2f\xfd\x00\x38", 6};
constexpr size_t kBlockHeaderBytes = 3;
constexpr uint32_t kLastCompressedBlock = 5;  // The low three bits of a block's header.
constexpr uint32_t kTreelessLiterals = 3;     // The low four bits of the literals' header.

void Append24(std::string& out, size_t bits) {
  for (const int shift : {0, 8, 16}) out.push_back(static_cast<char>(bits >> shift));
}

uint32_t Take24(ByteReader& reader) {
  const uint32_t low = reader.Fixed<uint16_t>();
  return low | uint32_t{reader.Fixed<uint8_t>()} << 16;
}

// The content of a frame's block, or nothing unless it has only one, which is compressed.
std::string_view OnlyBlockOf(std::string_view frame) {
  ByteReader reader(frame.substr(kFrameMagic.size()));
  const uint32_t descriptor = reader.Fixed<uint8_t>();
  const uint32_t size_flag = descriptor >> 6;
  const uint32_t single_segment = descriptor >> 5 & 1;
  reader.Bytes((1 - single_segment) + (1U << (descriptor & 3)) / 2 +
               (size_flag == 0 ? single_segment : 1U << size_flag));
  return (Take24(reader) & 7) == kLastCompressedBlock ? reader.rest() : std::string_view();
}

// A small block usually takes every table from the dictionary or from zstd's defaults. Its five
// bytes of headers then fit in three: 9 bits for the number of literals, 7 for the length of the
// sequences, 5 for their number, and 1 for each of their tables.
bool PackBlock(std::string_view block, std::string& packed) {
  ByteReader reader(block);
  const uint32_t header = Take24(reader);
  const size_t literal_count = header >> 4 & 1023;
  const std::string_view literals = reader.Bytes(header >> 14);
  const size_t sequence_count = reader.Fixed<uint8_t>();
  const size_t modes = sequence_count > 0 ? reader.Fixed<uint8_t>() : 0;
  const std::string_view sequences = reader.rest();
  if (!reader.ok() || (header & 15) != kTreelessLiterals || literal_count >= 512 ||
      sequences.size() >= 128 || sequence_count >= 32 || (modes & 0x54) * 3 != modes) {
    return false;
  }
  const size_t repeats = (modes >> 2 & 1) | (modes >> 3 & 2) | (modes >> 4 & 4);
  Append24(packed, literal_count | sequences.size() << 9 | sequence_count << 16 | repeats << 21);
  packed.append(literals).append(sequences);
  return true;
}

bool UnpackBlock(std::string_view packed, std::string& out) {
  ByteReader reader(packed);
  const uint32_t header = Take24(reader);
  const std::string_view literals = reader.Bytes(reader.rest().size() - (header >> 9 & 127));
  const uint32_t sequence_count = header >> 16 & 31;
  const uint32_t repeats = header >> 21;
  Append24(out, kTreelessLiterals | (header & 511) << 4 | literals.size() << 14);
  out.append(literals).push_back(static_cast<char>(sequence_count));
  if (sequence_count > 0) {
    out.push_back(
        static_cast<char>(((repeats & 1) << 2 | (repeats & 2) << 3 | (repeats & 4) << 4) * 3));
  }
  out.append(reader.rest());
  return reader.ok();
}

// `samples` lie end to end.
std::string AddEntropyTables(std::string_view content, std::string_view samples,
                             const std::vector<size_t>& sizes) {
  std::string bytes(content.size() + 1024, '\0');
  ZDICT_params_t parameters{};
  parameters.compressionLevel = kDictionaryLevel;
  const size_t size = ZDICT_finalizeDictionary(bytes.data(), bytes.size(), content.data(),
                                               content.size(), samples.data(), sizes.data(),
                                               static_cast<unsigned>(sizes.size()), parameters);
  bytes.resize(ZDICT_isError(size) != 0 ? 0 : size);
  return bytes;
}

class ZstdDictionary final : public CompressionDictionary {
 public:
  ZstdDictionary(std::string bytes, bool compresses)
      : bytes_(std::move(bytes)),
        compress_(
            compresses ? ZSTD_createCDict(bytes_.data(), bytes_.size(), kDictionaryLevel) : nullptr,
            ZSTD_freeCDict),
        decompress_(ZSTD_createDDict(bytes_.data(), bytes_.size()), ZSTD_freeDDict) {}

  bool IsReady(bool to_compress) const { return decompress_ && (compress_ || !to_compress); }

  std::optional<BlockForm> Compress(std::string_view value,
                                    std::string& compressed) const override {
    if (!compress_ || value.size() > kMaxValueBytes) return std::nullopt;
    std::string frame(ZSTD_compressBound(value.size()), '\0');
    Contexts& contexts = ThisThreadsContexts();
    const MutexLock lock(contexts.mutex);
    if (contexts.Compressor() == nullptr) return std::nullopt;
    const size_t frame_bytes =
        ZSTD_compress_usingCDict(contexts.Compressor(), frame.data(), frame.size(), value.data(),
                                 value.size(), compress_.get());
    if (ZSTD_isError(frame_bytes) != 0) return std::nullopt;
    const std::string_view block = OnlyBlockOf({frame.data(), frame_bytes});
    compressed.clear();
    const BlockForm form = PackBlock(block, compressed) ? BlockForm::kPacked : BlockForm::kWhole;
    if (form == BlockForm::kWhole) compressed = block;
    return !block.empty() && SavesEnough(compressed.size(), value.size()) ? std::optional(form)
                                                                          : std::nullopt;
  }

  bool Decompress(BlockForm form, std::string_view compressed, std::string& value) const override {
    constexpr size_t kHeadersBytes = kBareFrameHeader.size() + kBlockHeaderBytes;
    Contexts& contexts = ThisThreadsContexts();
    const MutexLock lock(contexts.mutex);
    if (contexts.Decompressor() == nullptr || compressed.size() > kMaxValueBytes) return false;
    std::string& frame = contexts.room_for_frame;
    frame.assign(kBareFrameHeader).append(kBlockHeaderBytes, '\0');
    if (form == BlockForm::kWhole) {
      frame.append(compressed);
    } else if (!UnpackBlock(compressed, frame)) {
      return false;
    }
    std::string block_header;
    Append24(block_header, kLastCompressedBlock | (frame.size() - kHeadersBytes) << 3);
    block_header.copy(&frame[kBareFrameHeader.size()], kBlockHeaderBytes);

    std::string& room = contexts.room_for_value;
    room.resize(kMaxValueBytes);
    const size_t value_bytes =
        ZSTD_decompress_usingDDict(contexts.Decompressor(), room.data(), room.size(), frame.data(),
                                   frame.size(), decompress_.get());
    if (ZSTD_isError(value_bytes) != 0) return false;
    value.assign(room, 0, value_bytes);
    return true;
  }

  const std::string& bytes() const override { return bytes_; }
  size_t memory_bytes() const override {
    return bytes_.size() + ZSTD_sizeof_CDict(compress_.get()) +
           ZSTD_sizeof_DDict(decompress_.get());
  }

 private:
  const std::string bytes_;
  const std::unique_ptr<ZSTD_CDict, decltype(&ZSTD_freeCDict)> compress_;
  const std::unique_ptr<ZSTD_DDict, decltype(&ZSTD_freeDDict)> decompress_;
};

}  // namespace

bool CompressValue(std::string_view value, std::string& compressed) {
  if (value.size() < kMinValueBytes) return false;
  compressed.resize(ZSTD_compressBound(value.size()));
  Contexts& contexts = ThisThreadsContexts();
  const MutexLock lock(contexts.mutex);
  if (contexts.Compressor() == nullptr) return false;
  const size_t frame_bytes =
      ZSTD_compressCCtx(contexts.Compressor(), compressed.data(), compressed.size(), value.data(),
                        value.size(), LevelFor(value.size()));
  if (ZSTD_isError(frame_bytes) != 0) return false;
  if (!SavesEnough(frame_bytes - kFrameMagic.size(), value.size())) return false;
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
  return contexts.Decompressor() != nullptr &&
         ZSTD_decompressDCtx(contexts.Decompressor(), value.data(), value.size(), frame.data(),
                             frame.size()) == value_bytes;
}

// Whole samples are the content. On small rows zstd's search for better content gains a hundredth,
// and takes fifteen times as long.
std::string CompressionDictionary::Train(const std::vector<std::string>& samples) {
  size_t total_bytes = 0;
  for (const std::string& sample : samples) total_bytes += sample.size();
  if (total_bytes == 0) return {};
  const size_t content_bytes = std::min(
      total_bytes / 4, std::clamp<size_t>(total_bytes / samples.size() * 12, 4096, kMaxValueBytes));
  std::string content;
  std::string others;
  std::vector<size_t> other_sizes;
  for (const std::string& sample : samples) {
    // Evenly from all of them, since neighbours are more alike.
    if (content.size() * total_bytes <= (content.size() + others.size()) * content_bytes) {
      content.append(sample);
    } else {
      others.append(sample);
      other_sizes.push_back(sample.size());
    }
  }
  if (others.empty()) return {};
  // zstd counts only the samples that compress without the tables. Those with few repeats, such as
  // Base64, do that only together, so both ways are tried.
  const size_t pieces = others.size() / 1024 + 1;
  const std::string by_sample = AddEntropyTables(content, others, other_sizes);
  const std::string by_piece =
      AddEntropyTables(content, others, std::vector<size_t>(pieces, others.size() / pieces));
  const auto stored_bytes = [&](const std::string& bytes) {
    const auto dictionary = Load(bytes, /*compresses=*/true);
    size_t sum = 0;
    std::string compressed;
    for (const std::string& sample : samples) {
      const bool shrinks = dictionary != nullptr && dictionary->Compress(sample, compressed);
      sum += shrinks ? compressed.size() : sample.size();
    }
    return sum;
  };
  return stored_bytes(by_sample) < stored_bytes(by_piece) ? by_sample : by_piece;
}

std::shared_ptr<const CompressionDictionary> CompressionDictionary::Load(std::string bytes,
                                                                         bool compresses) {
  if (ZSTD_getDictID_fromDict(bytes.data(), bytes.size()) == 0) return nullptr;
  auto dictionary = std::make_shared<const ZstdDictionary>(std::move(bytes), compresses);
  return dictionary->IsReady(compresses) ? dictionary : nullptr;
}

}  // namespace warmstone
