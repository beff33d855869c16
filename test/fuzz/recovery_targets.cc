// A whole device that has been damaged or forged. A cache then lives on it, and starts again.
#include <algorithm>

#include "test/faults/flash_scenario.h"
#include "test/fuzz/flash_image.h"
#include "test/fuzz/fuzz_target.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr size_t kMostLogBytes = 64 * kKiB;
// After a record come its length, and its shard's number with whether it is whole.
constexpr size_t kRecordTrailerBytes = 8;

std::string& FreshImage() {
  static std::string image;
  return image = FlashScenario::SoundImage();
}

// The input also decides how much has loaded when the first erases and lookups come.
FlashScenario::Outcome LiveOn(std::string& image, bool forged, std::string_view input) {
  using enum FlashScenario::Trust;
  FlashScenario scenario(image, forged ? kForged : kSoundOrDamaged);
  FlashScenario::Outcome outcome = scenario.Live((1U << Hash64(input) % 8) - 1);
  Expect(outcome.took_every_offer, "caching goes on");
  Expect(outcome.took_every_checkpoint, "checkpointing goes on");
  Expect(outcome.statistics.io_errors == 0, "no call leaves the device");
  scenario.Restart();
  return outcome;
}

// The input is a script of edits.
bool FuzzRecovery(std::string_view input) {
  std::string& image = FreshImage();
  return LiveOn(image, EditImage(image, input.substr(0, 16 * kImageEditBytes)), input).hits > 0;
}

// The input goes at the end of the index log, in sound chunks under a sound checkpoint.
bool FuzzIndexLog(std::string_view input) {
  std::string& image = FreshImage();
  AppendToIndexLog(image, WithStamps(input.substr(0, kMostLogBytes), image));
  // Rows come back only through the log, so they show that the input was parsed.
  return LiveOn(image, /*forged=*/true, input).recovered_rows;
}

// The input is one record, after a byte that has its shard among those of its kind, and below that
// whether it is whole.
template <EntryKind kKind>
bool FuzzShardRecord(std::string_view input) {
  if (input.empty()) return false;
  static const Checkpoint sound = NewestCheckpointOf(FlashScenario::SoundImage());
  const uint32_t choice = static_cast<uint8_t>(input.front());
  const uint32_t shard = kKind == EntryKind::kRow
                             ? choice / 2 % sound.row_shards
                             : choice / 2 % sound.block_shards + sound.row_shards;
  std::string log(input.substr(1, kMostLogBytes - kRecordTrailerBytes));
  AppendFixed(log, static_cast<uint32_t>(log.size()));
  AppendFixed(log, shard << 1 | choice % 2);
  return FuzzIndexLog(log);
}

std::string SoundLog() {
  const std::string& image = FlashScenario::SoundImage();
  return WithPlaceholders(IndexLogOf(image), image);
}

// The newest records that the engine itself wrote.
std::vector<std::string> RecordSeeds(EntryKind kind) {
  constexpr size_t kMostSeeds = 24;
  const uint32_t row_shards = NewestCheckpointOf(FlashScenario::SoundImage()).row_shards;
  const std::string log = SoundLog();
  std::vector<std::string> seeds;
  for (size_t end = log.size(); end > 0 && seeds.size() < kMostSeeds;) {
    const auto bytes = LoadFixed<uint32_t>(&log[end - kRecordTrailerBytes]);
    const auto owner = LoadFixed<uint32_t>(&log[end - sizeof(uint32_t)]);
    end -= bytes + kRecordTrailerBytes;
    const bool of_rows = owner / 2 < row_shards;
    if (of_rows != (kind == EntryKind::kRow)) continue;
    seeds.push_back(static_cast<char>(of_rows ? owner : owner - 2 * row_shards) +
                    log.substr(end, bytes));
  }
  return seeds;
}

std::vector<std::string> RecoverySeeds() {
  std::vector<std::string> seeds;
  for (char edit = 0; edit < static_cast<char>(ImageEdit::kCount); ++edit) {
    // A forged header may leave nothing, so that one only changes the size.
    const bool of_header = edit == static_cast<char>(ImageEdit::kForgeHeader);
    for (const char where : {'\x04', '\x18', '\x51'}) {
      seeds.push_back({edit, 3, of_header ? '\x19' : where, 2, 0, 7});
      seeds.back().resize(kImageEditBytes);
    }
  }
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> RecoveryTargets() {
  return {
      {"flash_recovery", FuzzRecovery, RecoverySeeds(), 40},
      {"flash_index_log", FuzzIndexLog, {SoundLog()}, 40},
      {"flash_row_record", FuzzShardRecord<EntryKind::kRow>, RecordSeeds(EntryKind::kRow), 40},
      {"flash_block_record", FuzzShardRecord<EntryKind::kBlock>, RecordSeeds(EntryKind::kBlock),
       40},
  };
}

}  // namespace warmstone
