#include "cache/engine.h"

#include <algorithm>
#include <utility>

#include "util/errors.h"
#include "util/guard.h"
#include "util/random.h"

namespace warmstone {
namespace {

constexpr Duration kIdlePeriod = std::chrono::milliseconds(100);
constexpr Duration kLongestWaitForBuffer = std::chrono::milliseconds(200);

constexpr Duration kLongestCheckpointWait = std::chrono::seconds(5);
// Each checkpoint costs two syncs, which a tiny and busy cache must not pay for every few regions.
constexpr Duration kShortestCheckpointWait = std::chrono::milliseconds(100);
constexpr uint64_t kCheckpointsPerPass = 32;
constexpr uint64_t kMostBytesBetweenCheckpoints = 256 * kMiB;
// Checkpoints that are merely due take at most a tenth of a write budget.
constexpr uint64_t kBudgetShareDivisor = 10;
// The checkpoint itself, and the part-filled pages at the end of the log and of each queue's
// region.
constexpr uint64_t kCheckpointOverheadBytes = (2 + 2 * kQueueCount) * kPageBytes;

// The area with the checkpoint that is wanted, or else with the newest.
size_t AreaToRecover(const Checkpoints& checkpoints, std::optional<uint64_t> wanted_id) {
  for (size_t area = 0; area < kCheckpointAreas; ++area) {
    if (checkpoints[area] && checkpoints[area]->id == wanted_id) return area;
  }
  return NewestOf(checkpoints);
}

// An empty one if there is none, or its shards no longer suit. Blocks are then found by reading.
Checkpoint StartingPoint(const std::optional<Checkpoint>& found, const Index::Shape& wanted) {
  if (found && Index::Shape{found->row_shards, found->block_shards}.Suits(wanted)) return *found;
  return {.generation = UniqueId64(),
          .row_shards = wanted.row_shards,
          .block_shards = wanted.block_shards};
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::Open(OpenedVolume opened, const Setup& setup,
                                             const FlashEnvironment& environment,
                                             const Services& services) {
  const size_t area = AreaToRecover(opened.checkpoints, setup.rows_from_id);
  std::unique_ptr<Engine> made(new Engine(opened, area, setup, environment, services));
  Engine& engine = *made;
  {
    const MutexLock turn(engine.turn_);
    if (engine.recovered_.id != setup.rows_from_id) engine.VoidRows();
    engine.Load(opened.shrink ? UINT64_MAX : environment.load_at_open_bytes);
  }
  if (opened.shrink) WARMSTONE_RETURN_IF_ERROR(opened.shrink());
  if (environment.background_thread) {
    WARMSTONE_RETURN_IF_ERROR(engine.background_.Start("warmstone:flash", kIdlePeriod,
                                                       [&engine] { return engine.Work(); }));
    engine.Wake();
  }
  return made;
}

Engine::Engine(OpenedVolume& opened, size_t area, const Setup& setup,
               const FlashEnvironment& environment, const Services& services)
    : environment_(environment),
      services_(services),
      volume_(std::move(opened.volume)),
      recovered_(StartingPoint(opened.checkpoints[area],
                               Index::Shape::For(volume_->layout().size_bytes(), setup.share))),
      sketch_limit_bytes_(setup.sketch_bytes),
      // A region may also be in a write buffer, with no slot yet.
      regions_(*volume_, volume_->layout().slot_count() +
                             WriteBuffers::CountFor(volume_->layout().region_bytes())),
      buffers_(regions_, services.budget, [this] { Wake(); }),
      index_(recovered_, regions_, buffers_),
      appraiser_(setup.admission,
                 {regions_.capacity_bytes(),
                  static_cast<uint64_t>(static_cast<double>(setup.share.index_bytes) /
                                        Index::kBytesPerRow) +
                      1,
                  setup.sketch_bytes}),
      reader_(*volume_, index_, appraiser_, services),
      intake_({*volume_, index_, room_, appraiser_, [this] { Wake(); },
               [this] { return WaitForBuffer(); }},
              services),
      writer_(*volume_, index_, appraiser_, room_, services),
      log_(*volume_, services.budget, recovered_),
      checkpointer_(index_, log_, writer_, services.budget),
      loader_(std::make_unique<IndexLoader>(
          *volume_, index_, log_, writer_, services.monitor,
          IndexLoader::Found{recovered_, opened.old_slot_count, opened.remark})),
      next_checkpoint_area_((area + 1) % kCheckpointAreas) {
  index_.SetShare(setup.share);
  if (const auto& newest = opened.checkpoints[NewestOf(opened.checkpoints)]) {
    next_checkpoint_sequence_ = newest->sequence + 1;
  }
  SetMark(0, 0);
}

Engine::~Engine() {
  background_.Stop();
  // Without the memory for this, the next open finds the flash as after a crash.
  IgnoringExceptions([this] {
    environment_.owner_caches_rows ? WriteBuffered() : CheckpointAlone(CheckpointKind::kLast);
  });
  const MutexLock lock(mark_mutex_);
  services_.budget.SetAside(0, mark_.cost_bytes);
}

IndexTotals Engine::totals() const {
  IndexTotals totals = index_.totals();
  if (!index_.loading()) return totals;
  totals.blocks = std::max(totals.blocks, recovered_.totals.blocks);
  totals.block_bytes = std::max(totals.block_bytes, recovered_.totals.block_bytes);
  if (awaits_rows_) {
    totals.rows = std::max(totals.rows, recovered_.totals.rows);
    totals.row_bytes = std::max(totals.row_bytes, recovered_.totals.row_bytes);
  }
  return totals;
}

DeviceCensus Engine::Census() const {
  const IndexTotals now = totals();
  return {.generation = recovered_.generation,
          .admitted_bytes = recovered_.admitted_bytes + buffers_.admitted_bytes(),
          .capacity_bytes = regions_.capacity_bytes(),
          .used_bytes = now.block_bytes + now.row_bytes,
          .rows = now.rows,
          .free_index_bytes =
              index_.limit_bytes() - std::min(index_.limit_bytes(), index_.memory_bytes()),
          .row_shards = index_.shape().row_shards,
          .block_shards = index_.shape().block_shards,
          .loading = index_.loading(),
          .working = volume_->writable(),
          .has_room = room_.unused_slots > 0 && !index_.crowded() && !index_.has_too_many_rows()};
}

void Engine::AddSizesTo(FlashStatistics& statistics) const {
  const IndexTotals now = totals();
  const uint64_t working = volume_->writable() ? 1 : 0;
  statistics.entries += now.blocks + now.rows;
  statistics.rows += now.rows;
  statistics.used_bytes += now.block_bytes + now.row_bytes;
  statistics.capacity_bytes += regions_.capacity_bytes();
  statistics.index_bytes += index_.memory_bytes();
  statistics.admission_bytes += appraiser_.memory_bytes();
  statistics.buffer_bytes += buffers_.memory_bytes() + index_.buffer_bytes();
  statistics.devices_working += working;
  statistics.devices_loading += index_.loading() ? 1 : 0;
  statistics.by_device.push_back(
      {.path = volume_->path(), .working = working, .capacity_bytes = regions_.capacity_bytes()});
}

bool Engine::Work() {
  volume_->Probe();
  if (!environment_.owner_caches_rows && CheckpointDue()) CheckpointAlone(CheckpointKind::kRoutine);
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  if (loader_ != nullptr) {
    // A device that is out of service may come back with all of it.
    Load(/*most_bytes=*/0);
    return volume_->readable();
  }
  const bool stepped = writer_.Step();
  writer_.Survey();
  return stepped;
}

void Engine::Flush() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  Load();
  if (loader_ == nullptr) writer_.Flush({.most_rows_left = 0});
}

void Engine::WriteBuffered() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  if (loader_ == nullptr) writer_.Flush({});
}

void Engine::EraseAllRows() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  VoidRows();
  Wake();
}

std::optional<Checkpoint> Engine::BeginCheckpoint(CheckpointKind kind) {
  admitted_at_checkpoint_bytes_ = buffers_.admitted_bytes();
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  if (!volume_->writable()) return std::nullopt;
  if (loader_was_cut_short_) VoidRows();
  std::optional<Checkpoint> checkpoint = checkpointer_.Save(kind);
  if (!checkpoint && loader_ != nullptr && log_.lacks_slot()) {
    Load();  // None is known to be free until then.
    checkpoint = checkpointer_.Save(kind);
  }
  if (!checkpoint) return std::nullopt;
  if (loader_ != nullptr) loader_->Describe(*checkpoint);
  checkpoint->generation = recovered_.generation;
  checkpoint->admitted_bytes = Census().admitted_bytes;
  checkpoint->totals = totals();
  checkpoint->totals.rows -= std::min(checkpoint->totals.rows, index_.buffered_rows());
  return checkpoint;
}

// The log has to be on the device first: nothing else leads to it.
bool Engine::Publish(const Checkpoint& checkpoint) {
  next_checkpoint_sequence_ = checkpoint.sequence + 1;
  const std::string bytes = EncodeCheckpoint(checkpoint, regions_.region_bytes());
  if (!volume_->Sync() || !services_.budget.ReserveForMetadata(bytes.size())) return false;
  const bool written = volume_->Write(Layout::CheckpointOffset(next_checkpoint_area_), bytes);
  services_.budget.Settle(bytes.size());
  if (!written || !volume_->Sync()) return false;
  next_checkpoint_area_ = (next_checkpoint_area_ + 1) % kCheckpointAreas;
  return true;
}

void Engine::EndCheckpoint(const std::optional<Checkpoint>& checkpoint, bool published) {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  if (checkpoint) checkpointer_.FreeSlotsBefore(*checkpoint);
  // A failed one falls due again.
  SetMark(published ? std::optional(admitted_at_checkpoint_bytes_) : std::nullopt,
          checkpointer_.change_bytes());
}

bool Engine::CheckpointDue() const {
  const MutexLock lock(mark_mutex_);
  const uint64_t new_bytes = buffers_.admitted_bytes() - mark_.admitted_bytes;
  const Duration waited = services_.clock.Now() - mark_.time;
  const Duration least_wait = services_.budget.TimeFor(mark_.cost_bytes * kBudgetShareDivisor);
  if (new_bytes == 0 || !volume_->writable() ||
      waited < std::max(kShortestCheckpointWait, least_wait))
    return false;
  return waited >= kLongestCheckpointWait ||
         buffers_.admitted_bytes() - mark_.tried_at_bytes >=
             std::min(regions_.capacity_bytes() / kCheckpointsPerPass,
                      kMostBytesBetweenCheckpoints);
}

void Engine::CheckpointAlone(CheckpointKind kind) {
  const MutexLock lock(checkpoint_mutex_);
  std::optional<Checkpoint> checkpoint = BeginCheckpoint(kind);
  if (checkpoint) {
    checkpoint->id = UniqueId64();
    checkpoint->sequence = next_checkpoint_sequence_;
  }
  EndCheckpoint(checkpoint, checkpoint && Publish(*checkpoint));
}

Mutex& Engine::AwaitTurn() {
  const MutexLock next(turnstile_);
  turn_.lock();
  return turn_;
}

void Engine::Load(uint64_t most_bytes) {
  for (uint64_t bytes = 0; loader_ != nullptr && bytes <= most_bytes && volume_->readable();) {
    // A lack of memory may have lost a record, and with it an erase.
    if (loader_was_cut_short_) VoidRows();
    loader_was_cut_short_ = true;
    bytes += loader_->Step();
    loader_was_cut_short_ = false;
    if (loader_->done()) loader_.reset();
  }
}

void Engine::VoidRows() {
  awaits_rows_ = false;
  checkpointer_.VoidRows();
  loader_was_cut_short_ = false;
}

void Engine::SetMark(std::optional<uint64_t> admitted_bytes, uint64_t change_bytes) {
  const MutexLock lock(mark_mutex_);
  const uint64_t cost_bytes = change_bytes + kCheckpointOverheadBytes;
  services_.budget.SetAside(cost_bytes, mark_.cost_bytes);
  mark_ = {services_.clock.Now(), admitted_bytes.value_or(mark_.admitted_bytes),
           buffers_.admitted_bytes(), cost_bytes};
}

bool Engine::WaitForBuffer() {
  if (environment_.background_thread) return buffers_.WaitForBuffer(kLongestWaitForBuffer);
  while (Work()) {
  }
  return true;
}

}  // namespace warmstone
