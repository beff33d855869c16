// Edits the bytes of a flash device as a forger would.
#pragma once

#include <string>
#include <string_view>

#include "cache/format/checkpoint_format.h"
#include "cache/format/layout.h"

namespace warmstone {

// Each makes the checksum of the structure at `at` right again, whatever it holds. They follow
// docs/internals/flash-format.md, and share no code with the engine's.
void ResealHeader(std::string& bytes);
void ResealRegionHeader(std::string& bytes, size_t at, uint32_t slot, uint32_t region_bytes);
void ResealItem(std::string& bytes, size_t at, ItemPlace place);
void ResealCheckpoint(std::string& bytes, size_t at, uint32_t region_bytes);

// The rest is for sound images of FlashScenario::layout().
Checkpoint NewestCheckpointOf(std::string_view image);
// The payloads of all its chunks, oldest first.
std::string IndexLogOf(std::string_view image);
// Adds sound chunks around `payload`, of at most 64 KiB, and makes the checkpoint lead to them.
void AppendToIndexLog(std::string& image, std::string_view payload);

// The stamps of regions differ in each process. So that an input means the same in all of them, it
// has a placeholder for the stamp of each slot.
std::string WithPlaceholders(std::string_view log, std::string_view image);
std::string WithStamps(std::string_view input, std::string_view image);

// An edit in a script: what, in which slot, where in it, how many bytes, and those bytes.
inline constexpr size_t kImageEditBytes = 13;
enum class ImageEdit : uint8_t {
  kScribble,
  kScribbleOnChunk,
  kScribbleOnCheckpoint,
  kCopyPage,
  kCopySlot,
  kForgeHeader,
  kForgeRegionHeader,
  kForgeItem,
  kForgeChunk,
  kForgeCheckpoint,
  kCount
};

// Applies the script to a sound image. Returns whether it forged what tells a row's present value
// from an earlier one: an item, a chunk or a checkpoint.
bool EditImage(std::string& image, std::string_view script);

}  // namespace warmstone
