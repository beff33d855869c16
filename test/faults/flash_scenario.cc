#include "test/faults/flash_scenario.h"

#include <stdexcept>
#include <vector>

#include "test/support/memory_device.h"
#include "test/support/scratch_directory.h"
#include "util/hash.h"

namespace warmstone {
namespace {

// Ids are of rows, then of the image's blocks, and then of the blocks that push those out.
constexpr uint64_t kRowIds = 240;
constexpr uint64_t kImageIds = kRowIds + 80;
constexpr uint64_t kAllIds = kImageIds + 110;
constexpr uint32_t kBlockGroups = 5;
constexpr int kEraseRounds = 2;
// Leaves a shard 256 fingerprints, so that lookups and erases meet the rows of other keys.
constexpr uint64_t kFewFingerprintsMask = 0xffffffff'ff0001ff;

enum Version { kOutdated, kInImage, kRewritten };

void Demand(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(std::string("broken promise: ") + promise);
}

// From 1. Rows of later rounds than kEraseRounds stay.
int RoundOf(uint64_t id) { return static_cast<int>(1 + id % 5); }

std::string TagAfter(int rounds) { return "rounds of erases: " + std::to_string(rounds); }

// Borrows `bytes`, to which it assigns.
EntryKey KeyOfId(uint64_t id, std::string& bytes) {
  static const Secret secret("material", "scenario");
  return {id < kRowIds ? EntryKind::kRow : EntryKind::kBlock, bytes = std::to_string(id), &secret,
          static_cast<uint32_t>(id % kBlockGroups)};
}

std::string ValueOfId(uint64_t id, int version) {
  const uint64_t most_bytes = id >= kRowIds ? 50'000 : id % 16 == 0 ? 6000 : 300;
  std::string value = std::to_string(id) + "." + std::to_string(version);
  value.resize(id < kImageIds ? 8 + Mix64(id) % most_bytes : 40'000, static_cast<char>(id));
  return value;
}

}  // namespace

const std::string& FlashScenario::SoundImage() {
  static const std::string sound = [] {
    std::string image = EncodeHeader(layout());
    image.resize(layout().size_bytes());
    FlashScenario(image, Trust::kSoundOrDamaged).MakeImage();
    return image;
  }();
  return sound;
}

FlashScenario::Outcome FlashScenario::Live(uint64_t loader_steps, const WrapDevice& wrap) {
  Outcome outcome;
  Open(wrap);
  cache_->RunBackgroundWork(loader_steps);
  EraseRowsOfRound(1);
  cache_->EraseGroup(1);
  LookUpAll(/*in_batch=*/false);
  outcome.took_every_checkpoint &= TakeCheckpoint(CheckpointKind::kRoutine);

  cache_->Flush();
  outcome.hits = LookUpAll(/*in_batch=*/true);
  outcome.recovered_rows = cache_->GetStatistics().row_hits > 0;
  EraseRowsOfRound(2);
  cache_->EraseGroup(2);
  for (uint64_t id = 0; id < kRowIds; id += 2) {
    if (RoundOf(id) <= kEraseRounds) outcome.took_every_offer &= Offer(id, kRewritten);
  }
  outcome.took_every_checkpoint &= TakeCheckpoint(CheckpointKind::kRoutine);

  for (uint64_t id = kImageIds; id < kAllIds; ++id) {
    outcome.took_every_offer &= Offer(id, kInImage);
    clock_.Advance(std::chrono::milliseconds(100));  // A device that has failed is tried again.
  }
  LookUpAll(/*in_batch=*/false);
  outcome.took_every_checkpoint &= TakeCheckpoint(CheckpointKind::kLast);
  outcome.statistics = cache_->GetStatistics();
  cache_.reset();
  return outcome;
}

uint64_t FlashScenario::Restart() {
  Open(nullptr);
  rounds_erased_ = kEraseRounds;
  while (rounds_erased_ > 0 && cache_->recovered_tag() != TagAfter(rounds_erased_))
    --rounds_erased_;
  cache_->Flush();
  const uint64_t hits = LookUpAll(/*in_batch=*/false);
  cache_->EraseAllRows();
  const FlashStatistics statistics = cache_->GetStatistics();
  Demand(statistics.rows == 0 && statistics.io_errors == 0, "the books are right");
  cache_.reset();
  return hits;
}

void FlashScenario::Open(const WrapDevice& wrap) {
  static const ScratchDirectory directory;
  FlashOptions options;
  options.devices = {{directory / "flash", layout().size_bytes()}};
  options.admission = Admission::kAll;
  FlashEnvironment environment;
  environment.clock = &clock_;
  environment.io_timeout = std::chrono::minutes(1);
  environment.background_thread = false;
  environment.load_at_open_bytes = 0;
  environment.owner_caches_rows = true;
  environment.hash_mask = kFewFingerprintsMask;
  environment.wrap_device = [this, wrap](std::unique_ptr<Device> file, size_t /*index*/) {
    std::unique_ptr<Device> device = std::make_unique<MemoryDevice>(image_, std::move(file));
    return wrap ? wrap(std::move(device)) : std::move(device);
  };
  auto opened = FlashCache::Open(options, environment);
  Demand(opened.ok(), "damaged flash opens");
  cache_ = *std::move(opened);
}

void FlashScenario::MakeImage() {
  constexpr uint64_t kUnloggedBlocks = 16;
  constexpr uint64_t kBlocksPerCheckpoint = 16;
  Open(nullptr);
  cache_->Flush();
  for (uint64_t id = 0; id < kRowIds; ++id) Offer(id, id % 3 == 0 ? kOutdated : kInImage);
  TakeCheckpoint(CheckpointKind::kLast);
  std::string bytes;
  for (uint64_t id = 0; id < kRowIds; id += 3) {
    cache_->Erase(KeyOfId(id, bytes));
    Offer(id, kInImage);
  }
  for (uint64_t id = kRowIds; id < kImageIds; ++id) {
    if (id % kBlocksPerCheckpoint == 0 && id <= kImageIds - kUnloggedBlocks) {
      TakeCheckpoint(CheckpointKind::kLast);
    }
    Offer(id, kInImage);
  }
  cache_.reset();
}

bool FlashScenario::Offer(uint64_t id, int version) {
  const bool in_image = id < kImageIds;
  const OfferOptions how{.priority = in_image && id % 20 == 3 ? Priority::kKeep : Priority::kNormal,
                         .skip_admission = !in_image || id % 4 == 0,
                         .compress = in_image && id % 7 == 0};
  std::string bytes;
  const bool taken = cache_->Offer(KeyOfId(id, bytes), ValueOfId(id, version), how);
  cache_->RunBackgroundWork();
  return taken;
}

void FlashScenario::EraseRowsOfRound(int round) {
  std::string bytes;
  for (uint64_t id = 0; id < kRowIds; ++id) {
    if (RoundOf(id) == round) cache_->Erase(KeyOfId(id, bytes));
  }
  rounds_erased_ = round;
}

bool FlashScenario::TakeCheckpoint(CheckpointKind kind) {
  return cache_->TakeCheckpoint([this] { return TagAfter(rounds_erased_); }, kind);
}

uint64_t FlashScenario::LookUpAll(bool in_batch) {
  std::vector<std::string> keys(kImageIds);
  std::vector<LookupRequest> requests(kImageIds);
  for (uint64_t id = 0; id < kImageIds; ++id) requests[id].key = KeyOfId(id, keys[id]);
  if (in_batch) cache_->LookupBatch(requests);
  uint64_t hits = 0;
  for (uint64_t id = 0; id < kImageIds; ++id) {
    LookupRequest& request = requests[id];
    if (!(in_batch ? request.found : cache_->Lookup(request.key, request.value))) continue;
    Judge(id, request.value);
    ++hits;
  }
  return hits;
}

void FlashScenario::Judge(uint64_t id, const std::string& value) const {
  const bool erased = id < kRowIds && RoundOf(id) <= rounds_erased_;
  if (value == ValueOfId(id, erased ? kRewritten : kInImage)) return;
  if (!erased && trust_ == Trust::kForged && value == ValueOfId(id, kOutdated)) return;
  throw std::runtime_error("the wrong value " + value.substr(0, 5) + " for " + std::to_string(id));
}

}  // namespace warmstone
