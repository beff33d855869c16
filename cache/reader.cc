#include "cache/reader.h"

#include <algorithm>
#include <vector>

#include "cache/format/compression.h"

namespace warmstone {
namespace {

bool ShouldRead(Volume& volume) { return volume.readable() && volume.back_off().ShouldUse(); }

}  // namespace

void Reader::LookupBatch(std::span<Query> queries) {
  struct Batch {
    std::vector<ReadRequest> reads;
    std::vector<std::pair<Query*, EntryLocation>> waiting;
    size_t bytes = 0;
    // Asked once for all: a scan that lacks one piece of a range reads the rest from the disk too.
    std::optional<bool> uses_volume;
  };
  std::vector<Batch> batches(volumes_.size());
  for (Query& query : queries) {
    const std::optional<EntryLocation> location =
        index_.Find(query.hash, query.key.kind, query.value);
    if (!location || !location->on_flash) {
      Conclude(query, location ? Accept(query, *location) : Outcome::kMiss);
      continue;
    }
    Batch& batch = batches[location->on_flash->volume];
    if (!batch.uses_volume) batch.uses_volume = ShouldRead(*volumes_[location->on_flash->volume]);
    if (!*batch.uses_volume) {
      Conclude(query, Outcome::kBypassed);
      continue;
    }
    batch.reads.push_back(RequestFor(query, *location, *location->on_flash));
    batch.waiting.emplace_back(&query, *location);
    batch.bytes += location->size_bytes;
  }
  for (size_t index = 0; index < batches.size(); ++index) {
    Batch& batch = batches[index];
    if (batch.reads.empty()) continue;
    Volume& volume = *volumes_[index];
    const TimePoint start = services_.clock.Now();
    volume.ReadBatch(batch.reads);
    const Duration time = services_.clock.Now() - start;
    services_.monitor.read_latencies.Note(time);
    if (batch.waiting.front().first->scanning) {
      volume.back_off().NoteScan();
    } else {
      volume.back_off().NoteRead(time / std::ssize(batch.reads), batch.bytes / batch.reads.size());
    }
    for (size_t i = 0; i < batch.reads.size(); ++i) {
      const auto& [query, location] = batch.waiting[i];
      const bool read = batch.reads[i].status.ok();
      Conclude(*query, read ? Accept(*query, location) : GiveUp(location, volume));
    }
  }
}

bool Reader::Touch(uint64_t hash, EntryKind kind) {
  const std::optional<EntryLocation> location = index_.Find(hash, kind);
  location ? NoteHit(hash, *location) : appraiser_.AddHeat(hash, 1);
  return location.has_value();
}

int Reader::Heat(uint64_t hash, EntryKind kind) const {
  const int heat = appraiser_.sketch().Heat(hash);
  const std::optional<EntryLocation> location = index_.Find(hash, kind);
  if (!location) return heat;
  // The sketch starts empty at every open, but an entry's queue and credits are stored.
  return std::max(heat, location->state + (location->queue == Queue::kProbation ? 0 : 2));
}

ReadRequest Reader::RequestFor(const Query& query, const EntryLocation& location,
                               SlotAddress address) {
  query.value->resize(location.size_bytes);
  const uint64_t slot_offset = volumes_[address.volume]->layout().SlotOffset(address.slot);
  return {slot_offset + location.place.offset, *query.value, {}};
}

Reader::Outcome Reader::Attempt(const Query& query) {
  const std::optional<EntryLocation> location =
      index_.Find(query.hash, query.key.kind, query.value);
  if (!location) return Outcome::kMiss;
  if (location->on_flash) {
    Volume& volume = *volumes_[location->on_flash->volume];
    if (!ShouldRead(volume)) return Outcome::kBypassed;
    const ReadRequest request = RequestFor(query, *location, *location->on_flash);
    const TimePoint start = services_.clock.Now();
    const bool read = volume.Read(request.offset, request.into);
    const Duration time = services_.clock.Now() - start;
    services_.monitor.read_latencies.Note(time);
    if (!read) return GiveUp(*location, volume);
    volume.back_off().NoteRead(time, request.into.size());
  }
  return Accept(query, *location);
}

Reader::Outcome Reader::Accept(const Query& query, const EntryLocation& location) {
  std::string& value = *query.value;
  const std::optional<StoredEntry> entry = DecodeEntry(value, location.place);
  if (!entry) {
    if (!index_.region(location.region).Kill(location)) return Outcome::kMoved;
    if (location.on_flash) volumes_[location.on_flash->volume]->NoteDamage();
    return Outcome::kMiss;
  }
  if (entry->key.kind != query.key.kind || entry->key.bytes != query.key.bytes) {
    return Outcome::kMiss;
  }
  if (entry->compressed) {
    if (!DecompressValue(entry->value, value)) return Outcome::kMiss;
  } else {
    value.erase(0, static_cast<size_t>(entry->value.data() - value.data()));
    value.resize(entry->value.size());
  }
  NoteHit(query.hash, location);
  return Outcome::kHit;
}

void Reader::NoteHit(uint64_t hash, const EntryLocation& location) {
  const Appraiser::Hit hit{location.queue, location.state, location.size_bytes,
                           buffers_.admitted_bytes() - location.opened_at_bytes};
  if (appraiser_.NoteHit(hash, hit, index_.contents()))
    index_.region(location.region).Credit(location);
}

// An entry that cannot be read goes, so that it is cached afresh. When that keeps happening its
// neighbours are likely as bad, and each would cost another failed read. A device that is out of
// service keeps its entries for when it is back.
Reader::Outcome Reader::GiveUp(const EntryLocation& location, const Volume& volume) {
  Region& region = index_.region(location.region);
  if (volume.readable() && region.Kill(location) && volume.keeps_failing_reads()) region.KillAll();
  return Outcome::kMiss;
}

void Reader::Conclude(Query& query, Outcome outcome) {
  if (outcome == Outcome::kMoved) outcome = Attempt(query);
  query.found = outcome == Outcome::kHit;
  if (query.found) {
    services_.monitor.hits.Add();
    if (query.key.kind == EntryKind::kRow) services_.monitor.row_hits.Add();
    return;
  }
  query.value->clear();
  if (outcome == Outcome::kBypassed) services_.monitor.bypassed.Add();
  services_.monitor.misses.Add();
  if (!query.scanning) appraiser_.NoteMiss(query.hash, query.key.kind, index_.contents());
}

}  // namespace warmstone
