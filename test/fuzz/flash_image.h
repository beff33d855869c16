// Edits the bytes of a flash device as a forger would. The checksums follow
// docs/internals/flash-format.md, and share no code with the engine's.
#pragma once

#include <string>
#include <string_view>

#include "util/coding.h"

namespace warmstone {

// Each makes the checksum of one structure right again, whatever it holds.
void ResealHeader(std::string& bytes);
void ResealEntry(std::string& bytes, size_t at, uint64_t stamp, uint32_t offset);
// The region ends at `end`. Covers its summary and its footer.
void ResealRegion(std::string& bytes, size_t end, uint32_t slot, uint32_t region_bytes);
void ResealCheckpoint(std::string& bytes, size_t at);

// An edit in a script: what, in which slot, where in it, how many bytes, and those bytes.
inline constexpr size_t kImageEditBytes = 13;
enum class ImageEdit : uint8_t {
  kScribble,
  kCopyPage,
  kCopySlot,
  kForgeHeader,
  kForgeFooter,
  kForgeSummary,
  kForgeCheckpoint,
  kForgeEntry,
  kCount
};

// Applies the script to a sound image. Returns whether it forged what answers rest on: a summary, a
// checkpoint or an entry.
bool EditImage(std::string& image, std::string_view script);

}  // namespace warmstone
