// What the store may answer, while it runs and after a crash.
//
// The writes to one shard follow one another, so its history is a list of moments, each with the
// version of every key. Writes to different shards overlap, and are ordered only where one ended
// before the other began. A read must show one moment of each shard, none older than what had been
// acknowledged or seen when it began, and never a write without those that are ordered before it.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "test/stress/ledger_record.h"
#include "test/stress/records.h"
#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone::stress {

inline constexpr Ticket kNever = std::numeric_limits<Ticket>::max();

// Puts or deletes the keys in [begin, end).
struct Change {
  int table = 0;
  int begin = 0;
  int end = 0;
  bool put = false;
};

// What a read said about one key.
struct Sighting {
  int table = 0;
  int key = 0;
  Ticket version = 0;
  // Older versions went with an earlier table of the same name.
  Ticket table_created = 0;
};

// For each shard, the first and the last of the moments that a read may show.
struct Window {
  std::array<int, kShards> first{};
  std::array<int, kShards> last{};
};

// A change to a table is durable when it returns. A crash during it leaves either state.
struct TableRecord {
  struct State {
    bool exists = false;
    CachePolicy policy = CachePolicy::kDefault;
    int place = 0;  // See Paths.
    bool operator==(const State&) const = default;
  };

  State settled;
  State intended;
  Ticket created = 0;
};

// Lives in memory that outlasts the process which uses it, and is sound wherever that is killed,
// except within Recover(). Holds no pointer. Safe from many threads, but one at a time for the
// writes to a shard and for a table's record.
class Model {
 public:
  // For an empty database.
  explicit Model(const Values& values);

  const Values& values() const { return values_; }
  TableRecord& table(int index) { return tables_[index]; }
  LedgerRecord& ledger() { return ledger_; }
  Ticket Tick() { return ++clock_; }

  // Returns the version for the values, or 0 if the shard's history is full.
  Ticket BeginWrite(int shard, std::span<const Change> changes, Durability durability);
  void EndWrite(int shard);
  // Every write that ended before `ticket` now survives anything.
  void NoteFlush(Ticket ticket);
  void NotePowerLoss() { ledger_.power_lost = power_lost_ = true; }

  // Around a read.
  Window BeginRead() const;
  void EndRead(Window& window) const;
  // Narrows the window to the moments that fit, and fails if none does.
  Status Check(std::span<const Sighting> sightings, Window& window) const;
  // Later reads may not go back before this one.
  void NoteSeen(const Window& window);

  // Checks every key of a store that has just been opened against what had to survive, and starts
  // history anew from there. Returns the sightings of keys that had been written to.
  // Without `atomic_flush`, each table may have kept a different share of the unlogged writes.
  Result<std::vector<Sighting>> Recover(std::span<const Sighting> everything, bool atomic_flush);

  // For a database that is replaced by an older copy. The clock never goes back.
  void CopyFrom(const Model& other);

 private:
  static constexpr int kCells = kTables * kKeysPerShard;
  static constexpr int kMostMoments = 512;
  using Versions = std::array<Ticket, kCells>;

  // A write, and the shard after it.
  struct Moment {
    Ticket began = 0;
    std::atomic<Ticket> ended = kNever;
    Durability durability = Durability::kBuffered;
    std::bitset<kCells> written;
    Versions versions{};
  };

  struct Shard {
    std::atomic<int> newest = 0;   // It may be under way.
    std::atomic<int> visible = 0;  // Acknowledged, or seen by a reader.
    std::array<Moment, kMostMoments> moments;
  };

  // The writes that a crash has certainly kept and lost, as moments.
  struct Survivors {
    int last_kept = kMostMoments;
    int first_lost_logged = 0;
    int first_lost_unlogged = 0;
  };

  static int CellOf(int table, int key) { return table * kKeysPerShard + key % kKeysPerShard; }
  static bool Fits(const Versions& versions, std::span<const Sighting> sightings);
  static Survivors FindSurvivors(const Shard& shard, std::span<const Sighting> sightings);
  static Survivors FindSurvivorsByTable(const Shard& shard, std::span<const Sighting> sightings);
  Status CheckMayBeLost(int shard, int moment) const;
  Status CheckOrder(const Window& window) const;
  std::string Describe(int shard, int moment) const;
  Status Misfit(std::span<const Sighting> sightings, int first, int last) const;

  Values values_;
  std::atomic<Ticket> clock_ = 0;
  std::atomic<Ticket> synced_before_ = 0;
  std::atomic<Ticket> flushed_before_ = 0;
  std::atomic<bool> power_lost_ = false;
  std::array<TableRecord, kTables> tables_;
  LedgerRecord ledger_;
  std::array<Shard, kShards> shards_;
};

}  // namespace warmstone::stress
