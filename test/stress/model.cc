#include "test/stress/model.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "util/errors.h"

namespace warmstone::stress {
namespace {

using std::to_string;

Status Wrong(std::string message) { return {StatusCode::kCorruption, std::move(message)}; }

std::array<std::vector<Sighting>, kShards> ByShard(std::span<const Sighting> sightings) {
  std::array<std::vector<Sighting>, kShards> by_shard;
  for (const Sighting& sighting : sightings) {
    by_shard[sighting.key / kKeysPerShard].push_back(sighting);
  }
  return by_shard;
}

}  // namespace

Model::Model(const Values& values) : values_(values) {
  tables_[0].settled.exists = tables_[0].intended.exists = true;
}

Ticket Model::BeginWrite(int shard, std::span<const Change> changes, Durability durability) {
  Shard& history = shards_[shard];
  if (history.newest + 1 == kMostMoments) return 0;
  Moment& moment = history.moments[history.newest + 1];
  moment.began = Tick();
  moment.ended = kNever;
  moment.durability = durability;
  moment.written.reset();
  moment.versions = history.moments[history.newest].versions;
  for (const Change& change : changes) {
    for (int key = change.begin; key < change.end; ++key) {
      moment.written.set(CellOf(change.table, key));
      moment.versions[CellOf(change.table, key)] = change.put ? moment.began : 0;
    }
  }
  ++history.newest;
  return moment.began;
}

void Model::EndWrite(int shard) {
  Shard& history = shards_[shard];
  Moment& moment = history.moments[history.newest];
  moment.ended = Tick();
  history.visible = history.newest.load();
  if (moment.durability == Durability::kDurable) RaiseTo(synced_before_, moment.began);
}

void Model::NoteFlush(Ticket ticket) { RaiseTo(flushed_before_, ticket); }

Window Model::BeginRead() const {
  Window window;
  for (int shard = 0; shard < kShards; ++shard) window.first[shard] = shards_[shard].visible;
  return window;
}

void Model::EndRead(Window& window) const {
  for (int shard = 0; shard < kShards; ++shard) window.last[shard] = shards_[shard].newest;
}

Status Model::Check(std::span<const Sighting> sightings, Window& window) const {
  const auto by_shard = ByShard(sightings);
  for (int shard = 0; shard < kShards; ++shard) {
    const auto fits = [&](int moment) {
      return Fits(shards_[shard].moments[moment].versions, by_shard[shard]);
    };
    int first = window.first[shard];
    int last = window.last[shard];
    while (first <= last && !fits(first)) ++first;
    if (first > last) return Misfit(by_shard[shard], window.first[shard], last);
    while (last > first && !fits(last)) --last;
    window.first[shard] = first;
    window.last[shard] = last;
  }
  return CheckOrder(window);
}

void Model::NoteSeen(const Window& window) {
  for (int shard = 0; shard < kShards; ++shard) {
    RaiseTo(shards_[shard].visible, window.first[shard]);
  }
}

Result<std::vector<Sighting>> Model::Recover(std::span<const Sighting> everything,
                                             bool atomic_flush) {
  const auto by_shard = ByShard(everything);
  Window window;
  for (int shard = 0; shard < kShards; ++shard) {
    const Shard& history = shards_[shard];
    const Survivors survivors = atomic_flush ? FindSurvivors(history, by_shard[shard])
                                             : FindSurvivorsByTable(history, by_shard[shard]);
    if (survivors.last_kept > history.newest) return Misfit(by_shard[shard], 0, history.newest);
    if (survivors.last_kept >= survivors.first_lost_logged) {
      return Wrong(Describe(shard, survivors.first_lost_logged) + " is torn, or missing before " +
                   Describe(shard, survivors.last_kept));
    }
    WARMSTONE_RETURN_IF_ERROR(CheckMayBeLost(shard, survivors.first_lost_logged));
    WARMSTONE_RETURN_IF_ERROR(CheckMayBeLost(shard, survivors.first_lost_unlogged));
    window.first[shard] = survivors.last_kept;
    window.last[shard] = survivors.first_lost_logged - 1;
  }
  WARMSTONE_RETURN_IF_ERROR(CheckOrder(window));

  std::vector<Sighting> written_to;
  for (int shard = 0; shard < kShards; ++shard) {
    Shard& history = shards_[shard];
    std::bitset<kCells> written;
    for (int moment = 1; moment <= history.newest; ++moment) {
      written |= history.moments[moment].written;
    }
    for (const Sighting& sighting : by_shard[shard]) {
      const int cell = CellOf(sighting.table, sighting.key);
      history.moments[0].versions[cell] = sighting.version;
      if (written[cell]) written_to.push_back(sighting);
    }
    history.newest = history.visible = 0;
  }
  power_lost_ = false;
  return written_to;
}

void Model::CopyFrom(const Model& other) {
  const Ticket now = clock_;
  std::memcpy(static_cast<void*>(this), &other, sizeof other);
  RaiseTo(clock_, now);
}

bool Model::Fits(const Versions& versions, std::span<const Sighting> sightings) {
  return std::all_of(sightings.begin(), sightings.end(), [&](const Sighting& sighting) {
    const Ticket version = versions[CellOf(sighting.table, sighting.key)];
    return sighting.version == (version > sighting.table_created ? version : 0);
  });
}

// A crash keeps a prefix of the logged writes, and one of the unlogged writes that is no longer.
// Where several pairs of prefixes fit, the store gets the benefit of the doubt.
Model::Survivors Model::FindSurvivors(const Shard& shard, std::span<const Sighting> sightings) {
  const int end = shard.newest + 1;
  const auto unlogged = [&](int at) {
    return shard.moments[at].durability == Durability::kUnlogged;
  };
  Survivors found;
  for (int unlogged_end = 1; unlogged_end <= end; ++unlogged_end) {
    if (unlogged_end < end && !unlogged(unlogged_end)) continue;
    Versions versions = shard.moments[0].versions;
    for (int at = 0; at < end; ++at) {
      const Moment& moment = shard.moments[at];
      for (int cell = 0; cell < kCells && (at < unlogged_end || !unlogged(at)); ++cell) {
        if (moment.written[cell]) versions[cell] = moment.versions[cell];
      }
      if (!Fits(versions, sightings)) continue;
      found.last_kept = std::min(found.last_kept, at);
      found.first_lost_logged = std::max(found.first_lost_logged, at + 1);
      found.first_lost_unlogged =
          std::max(found.first_lost_unlogged, std::min(unlogged_end, at + 1));
    }
  }
  while (found.first_lost_logged < end && unlogged(found.first_lost_logged)) {
    ++found.first_lost_logged;
  }
  while (found.first_lost_unlogged < end && !unlogged(found.first_lost_unlogged)) {
    ++found.first_lost_unlogged;
  }
  return found;
}

// A logged batch that survived in part still shows, as a write that is both kept and lost.
Model::Survivors Model::FindSurvivorsByTable(const Shard& shard,
                                             std::span<const Sighting> sightings) {
  Survivors all{0, kMostMoments, kMostMoments};
  for (int table = 0; table < kTables; ++table) {
    std::vector<Sighting> of_table(sightings.begin(), sightings.end());
    std::erase_if(of_table, [&](const Sighting& sighting) { return sighting.table != table; });
    const Survivors one = FindSurvivors(shard, of_table);
    all.last_kept = std::max(all.last_kept, one.last_kept);
    all.first_lost_logged = std::min(all.first_lost_logged, one.first_lost_logged);
    all.first_lost_unlogged = std::min(all.first_lost_unlogged, one.first_lost_unlogged);
  }
  return all;
}

Status Model::CheckMayBeLost(int shard, int moment) const {
  if (moment > shards_[shard].newest) return {};
  const Moment& write = shards_[shard].moments[moment];
  if (write.ended == kNever) return {};
  const auto lost = [&](const char* though) {
    return Wrong(Describe(shard, moment) + " is lost, though " + though);
  };
  if (write.ended < flushed_before_) return lost("the store was flushed or closed after it");
  if (write.durability == Durability::kUnlogged) return {};
  if (write.durability == Durability::kDurable) return lost("it was acknowledged");
  if (write.ended < synced_before_) return lost("a durable write came after it");
  return power_lost_ ? Status() : lost("the power stayed on");
}

Status Model::CheckOrder(const Window& window) const {
  const auto began = [&](int shard) { return shards_[shard].moments[window.first[shard]].began; };
  int latest = 0;
  for (int shard = 1; shard < kShards; ++shard) {
    if (began(shard) > began(latest)) latest = shard;
  }
  for (int shard = 0; shard < kShards; ++shard) {
    const int missing = window.last[shard] + 1;
    if (missing <= shards_[shard].newest && shards_[shard].moments[missing].ended < began(latest)) {
      return Wrong("history has a gap: " + Describe(latest, window.first[latest]) +
                   " is there, and " + Describe(shard, missing) + " is not");
    }
  }
  return {};
}

std::string Model::Describe(int shard, int moment) const {
  constexpr std::array<const char*, 3> kKinds = {"buffered", "durable", "unlogged"};
  if (moment == 0) return "the state at opening";
  const Moment& write = shards_[shard].moments[moment];
  return std::string(kKinds[static_cast<size_t>(write.durability)]) + " write " +
         to_string(moment) + " to shard " + to_string(shard) + " (tickets " +
         to_string(write.began) + " to " + (write.ended == kNever ? "?" : to_string(write.ended)) +
         ")";
}

// Lists the keys that differ from the last moment allowed, each with its history.
Status Model::Misfit(std::span<const Sighting> sightings, int first, int last) const {
  const int shard = sightings.front().key / kKeysPerShard;
  const auto& moments = shards_[shard].moments;
  std::string message = "a read fits no moment from " + to_string(first) + " to " +
                        to_string(last) + " of shard " + to_string(shard);
  for (const Sighting& sighting : sightings) {
    if (Fits(moments[last].versions, {&sighting, 1})) continue;
    message += "\n  table " + to_string(sighting.table) + ", key " + to_string(sighting.key) +
               " has version " + to_string(sighting.version) + ", after:";
    const int cell = CellOf(sighting.table, sighting.key);
    for (int at = 0; at <= last; ++at) {
      if (at > 0 && !moments[at].written[cell]) continue;
      message += "\n    " + to_string(moments[at].versions[cell]) + " from " + Describe(shard, at);
    }
  }
  return Wrong(message);
}

}  // namespace warmstone::stress
