#include "test/stress/operations.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>
#include <vector>

#include "db/rocks/compat.h"
#include "db/store/backup/restore.h"
#include "test/stress/forks.h"
#include "test/stress/operator.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone::stress {
namespace {

// One thread's operations. To add one, write a method and give it a line in kOperations.
class Worker {
 public:
  Worker(Arena& arena, uint64_t seed)
      : arena_(arena), shared_(arena.shared), model_(arena.shared.model), dice_(seed) {}

  void Get() { Read(&Worker::GetFrom); }
  void MultiGet() { Read(&Worker::MultiGetFrom); }
  void Walk() { Read(&Worker::WalkIn); }

  void TakeSnapshot() {
    arena_.has_had_snapshot = true;
    snapshot_ = Now();
    snapshot_->moment = model_.BeginRead();
    snapshot_->snapshot = Value(arena_.store.NewSnapshot(), "NewSnapshot");
    model_.EndRead(*snapshot_->moment);
  }

  void ReleaseSnapshot() { snapshot_.reset(); }

  void Put() { Write({AnyChange(AnyKey(), /*put=*/true, 1)}); }
  void Delete() { Write({AnyChange(AnyKey(), /*put=*/false, 1)}); }
  void DeleteRange() { Write({AnyChange(AnyKey(), /*put=*/false, dice_.Between(2, 10))}); }

  void WriteBatch() {
    const int key = AnyKey();
    std::vector<Change> changes(dice_.Between(2, 8));
    for (Change& change : changes) change = AnyChange(Near(key), !dice_.OneIn(8), 1);
    Write(changes);
  }

  void WriteBatchWithRange() {
    const int key = AnyKey();
    Write({AnyChange(Near(key), true, 4), AnyChange(Near(key), false, 4),
           AnyChange(Near(key), true, 4)});
  }

  // Keeps the tables from running empty.
  void Fill() { Write({AnyChange(dice_.Below(kShards) * kKeysPerShard, true, kKeysPerShard)}); }

  // One in four is abandoned.
  void Load() {
    const Change change = AnyChange(AnyKey(), /*put=*/true, dice_.Between(1, kKeysPerShard));
    const std::shared_lock tables_lock(arena_.tables_mutex);
    if (!model_.table(change.table).settled.exists) return;
    BulkLoad load = arena_.handles[change.table].table.NewBulkLoad();
    if (dice_.OneIn(4)) return shared_.Require(load.Add(KeyOf(change.begin), "abandoned"), "Add");
    const int shard = change.begin / kKeysPerShard;
    const std::lock_guard shard_lock(arena_.shard_mutexes[shard]);
    const Ticket version = model_.BeginWrite(shard, {&change, 1}, Durability::kDurable);
    if (version == 0) return;
    for (int key = change.begin; key < change.end; ++key) {
      shared_.Require(load.Add(KeyOf(key), model_.values().Make(change.table, key, version)),
                      "Add");
    }
    shared_.Require(load.Commit(), "committing a bulk load");
    model_.EndWrite(shard);
    ++shared_.tally.writes;
  }

  // It would wait some seconds for a snapshot or a follower, and so mostly keeps out of their way.
  void Erase() {
    const Change change = AnyChange(AnyKey(), /*put=*/false, dice_.Between(1, 10));
    const std::unique_lock no_backup(arena_.backup_mutex, std::try_to_lock);
    if (!no_backup || arena_.plan.follower ||
        arena_.plan.options.flash.mode == FlashMode::kVictim || arena_.has_had_snapshot) {
      return;
    }
    const std::shared_lock tables_lock(arena_.tables_mutex);
    if (!model_.table(change.table).settled.exists) return;
    const int shard = change.begin / kKeysPerShard;
    const std::lock_guard shard_lock(arena_.shard_mutexes[shard]);
    if (model_.BeginWrite(shard, {&change, 1}, Durability::kDurable) == 0) return;
    const Table& table = arena_.handles[change.table].table;
    const Status erased = table.Erase({KeyOf(change.begin), KeyOf(change.end)}).status();
    if (erased.ok()) ++shared_.tally.erases;
    if (erased.code() != StatusCode::kBusy) shared_.Require(erased, "Erase");
    model_.EndWrite(shard);
  }

  // In bursts, so that threads meet.
  void Transact() {
    for (int count = dice_.Between(1, 8); count > 0; --count) {
      dice_.OneIn(4) ? arena_.ledger->WritePlainly(dice_) : arena_.ledger->Transact(dice_);
    }
  }
  void Count() { arena_.ledger->Count(dice_); }
  void LoadLedger() { arena_.ledger->LoadMirror(dice_); }
  void Audit() { arena_.ledger->Audit(arena_.store, dice_); }

  void Flush() { MakeDurable(&Store::Flush, "Flush"); }
  void Compact() { MakeDurable(&Store::Compact, "Compact"); }

  void CreateTables() {
    const std::lock_guard lock(arena_.tables_mutex);
    for (int table = 0; table < kTables; ++table) {
      TableRecord& record = model_.table(table);
      if (record.settled.exists) continue;
      record.created = model_.Tick();
      record.intended = {true, AnyPolicy(), AnyPlace()};
      const Result<Table> made = arena_.store.CreateTable(
          kTableNames[table],
          {record.intended.policy, arena_.setup.paths.place(record.intended.place), AnyFormat()});
      SetHandle(table, {Value(made, "CreateTable"), record.created});
      record.settled = record.intended;
    }
  }

  void DropTable() {
    const int table = dice_.Between(1, kTables - 1);
    const std::lock_guard lock(arena_.tables_mutex);
    TableRecord& record = model_.table(table);
    if (!record.settled.exists) return;
    SetHandle(table, {});
    record.intended = {};
    shared_.Require(arena_.store.DropTable(kTableNames[table]), "DropTable");
    record.settled = record.intended;
  }

  void SetPolicy() {
    const int table = dice_.Below(kTables);
    const std::lock_guard lock(arena_.tables_mutex);
    TableRecord& record = model_.table(table);
    if (!record.settled.exists) return;
    record.intended.policy = AnyPolicy();
    shared_.Require(arena_.handles[table].table.SetPolicy(record.intended.policy), "SetPolicy");
    record.settled = record.intended;
  }

  void SetFormat() {
    const int table = dice_.Below(kTables);
    const std::lock_guard lock(arena_.tables_mutex);
    if (!model_.table(table).settled.exists) return;
    shared_.Require(arena_.handles[table].table.SetFormat(AnyFormat()), "SetFormat");
  }

  void MoveTable() {
    const int table = dice_.Below(kTables);
    const std::shared_lock tables_lock(arena_.tables_mutex);
    const std::lock_guard lock(arena_.move_mutex);
    TableRecord& record = model_.table(table);
    if (!record.settled.exists) return;
    record.intended.place = AnyPlace();
    const std::string directory = arena_.setup.paths.place(record.intended.place);
    shared_.Require(arena_.handles[table].table.MoveTo(directory), "MoveTo");
    record.settled.place = record.intended.place;
    ++shared_.tally.moves;
  }

  // The restored store must show one moment from during the backup. An unlogged write may miss it.
  void BackUpAndRestore() {
    const std::unique_lock lock(arena_.backup_mutex, std::try_to_lock);
    if (!lock || arena_.plan.unlogged_writes) return;
    const Paths& paths = arena_.setup.paths;
    const int number = dice_.Below(2);
    const std::string backup = paths.backup(number);
    // The other may be from before a crash or a restore, or of an earlier database.
    BackupOptions incremental{.since = paths.backup(1 - number)};
    if (!std::filesystem::exists(incremental.since + "/CURRENT")) incremental.since.clear();
    shared_.Require(Store::Destroy(backup), "destroying a backup");
    shared_.Require(Store::Destroy(paths.restored()), "destroying a restored store");
    std::unique_lock follower_lock(arena_.follower_mutex);
    Store& source = arena_.follower && dice_.OneIn(2) ? *arena_.follower : arena_.store;
    follower_lock.unlock();
    std::shared_lock tables_lock(arena_.tables_mutex);
    View view{.tables = arena_.handles, .moment = model_.BeginRead()};
    shared_.Require(source.Backup(backup, incremental), "Backup");
    model_.EndRead(*view.moment);
    tables_lock.unlock();

    const CheckResult checked = Value(Store::CheckDirectory(backup), "checking a backup");
    for (const DamagedFile& file : checked.damaged) shared_.Require(file.problem, file.path);
    shared_.Require(
        RestoreStore(backup, paths.restored(), {dice_.OneIn(2)}, arena_.environment.file_system),
        "Restore");
    const Options options{.create_if_missing = false,
                          .rocksdb_options = arena_.plan.options.rocksdb_options};
    Store restored =
        Value(OpenStore(paths.restored(), options, arena_.environment), "opening a restored store");
    for (int table = 0; table < kTables; ++table) {
      if (view.tables[table].created == kNever) continue;
      view.tables[table].table = Value(restored.OpenTable(kTableNames[table]), "a restored table");
    }
    ReadAbout(view);
    arena_.ledger->Audit(restored, dice_);
    ++shared_.tally.backups;
  }

  void Follow() {
    if (!arena_.plan.follower) return;
    const std::lock_guard lock(arena_.follower_mutex);
    // After a move, a follower gets kBusy for a file that it has not opened yet.
    std::unique_lock no_move(arena_.move_mutex, std::defer_lock);
    View view = CatchUp(no_move);
    shared_.tally.follower_reads += ReadAbout(view);
    arena_.ledger->Audit(*arena_.follower, dice_);
  }

  void Warm() { WarmSomeRange(arena_, dice_); }
  void CompactRange() { SizeAndCompactSomeRange(arena_, dice_); }
  void Check() { CheckFiles(arena_, dice_); }
  void Advise() { AskForAdvice(arena_); }
  void SetWriteBudget() { ChangeWriteBudget(arena_, dice_); }
  void ChangeDevices() { AddOrDropDevice(arena_, dice_); }

  // Brings on commits, refills the write budget, and retries failed flash.
  void Fork() { ForkAndWait(arena_, /*opens_own=*/dice_.OneIn(3)); }

  void LetTimePass() { arena_.clock.Skip(std::chrono::milliseconds(dice_.Below(6000))); }

 private:
  template <typename T>
  T Value(Result<T> result, std::string_view what) {
    shared_.Require(result.status(), what);
    return *std::move(result);
  }

  // The threads meet on a few keys, and the same ones are hot in every run.
  int AnyKey() { return dice_.Below(dice_.Pick({4, kKeysPerShard * 4, kKeys, kKeys})); }
  int Near(int key) { return key - key % kKeysPerShard + (key + dice_.Below(6)) % kKeysPerShard; }

  CachePolicy AnyPolicy() {
    return dice_.OneIn(3) ? dice_.Pick({CachePolicy::kKeep, CachePolicy::kNone})
                          : CachePolicy::kDefault;
  }

  // Such a prefix is that of a hundred keys, of ten or of one.
  TableFormat AnyFormat() {
    if (dice_.OneIn(2)) return {};
    return {.block_bytes = dice_.Pick<uint64_t>({0, 256, 8192}),
            .compression = dice_.Pick({Compression::kNone, Compression::kZstd}),
            .prefix_bytes = dice_.Pick<uint64_t>({3, 4, 5})};
  }

  // Mostly at home, since flash leaves a table alone that is placed on its file system.
  int AnyPlace() { return dice_.OneIn(2) ? dice_.Below(kPlaces) : 0; }

  Change AnyChange(int key, bool put, int most_keys) {
    const int shard_end = key - key % kKeysPerShard + kKeysPerShard;
    return {dice_.Below(kTables), key, std::min(key + most_keys, shard_end), put};
  }

  View Now() {
    const std::lock_guard lock(arena_.handles_mutex);
    return {.tables = arena_.handles, .may_be_dropped = [this](int table, Ticket created) {
              const std::lock_guard later_lock(arena_.handles_mutex);
              return arena_.handles[table].created != created;
            }};
  }

  void SetHandle(int table, const TableHandle& handle) {
    const std::lock_guard lock(arena_.handles_mutex);
    arena_.handles[table] = handle;
  }

  void Read(void (Worker::*read)(View&)) {
    if (snapshot_ && dice_.OneIn(4)) return (this->*read)(*snapshot_);
    View now = Now();
    (this->*read)(now);
  }

  // Returns how many reads found their table, and were checked.
  uint64_t ReadAbout(View& view) {
    for (int reads = 0; reads < 20; ++reads) {
      (this->*dice_.Pick({&Worker::GetFrom, &Worker::MultiGetFrom, &Worker::WalkIn}))(view);
    }
    return view.checked_reads;
  }

  void GetFrom(View& view) { Reader(shared_, view).Get(dice_.Below(kTables), AnyKey()); }
  void WalkIn(View& view) { Reader(shared_, view).Walk(dice_.Below(kTables), AnyKey(), dice_); }

  void MultiGetFrom(View& view) {
    const int centre = AnyKey();
    std::vector<int> keys(dice_.OneIn(32) ? 70 : dice_.Between(1, 8));
    for (int& key : keys) key = dice_.OneIn(4) ? AnyKey() : Near(centre);
    Reader(shared_, view).MultiGet(dice_.Below(kTables), keys);
  }

  void Write(std::vector<Change> changes) {
    const std::shared_lock tables_lock(arena_.tables_mutex);
    std::erase_if(changes,
                  [&](const Change& change) { return !model_.table(change.table).settled.exists; });
    if (changes.empty()) return;
    WriteOptions options;
    if (dice_.OneIn(arena_.plan.durable_one_in)) options.durability = Durability::kDurable;
    if (arena_.plan.unlogged_writes && dice_.OneIn(20)) options.durability = Durability::kUnlogged;
    const int shard = changes.front().begin / kKeysPerShard;
    const std::lock_guard shard_lock(arena_.shard_mutexes[shard]);
    const Ticket version = model_.BeginWrite(shard, changes, options.durability);
    if (version == 0) return;
    shared_.Require(Apply(changes, version, options), "a write");
    model_.EndWrite(shard);
    arena_.flash_watch.NoteWrite(arena_.store, changes);
    ++shared_.tally.writes;
  }

  Status Apply(std::span<const Change> changes, Ticket version, const WriteOptions& options) {
    Batch batch;
    for (const auto& [index, begin, end, put] : changes) {
      const Table& table = arena_.handles[index].table;
      const bool alone = changes.size() == 1;
      if (put) {
        for (int key = begin; key < end; ++key) {
          const std::string value = model_.values().Make(index, key, version);
          if (alone && end == begin + 1) return table.Put(KeyOf(key), value, options);
          batch.Put(table, KeyOf(key), value);
        }
      } else if (end == begin + 1) {
        if (alone) return table.Delete(KeyOf(begin), options);
        batch.Delete(table, KeyOf(begin));
      } else {
        if (alone) return table.DeleteRange(KeyOf(begin), KeyOf(end), options);
        batch.DeleteRange(table, KeyOf(begin), KeyOf(end));
      }
    }
    return arena_.store.Write(batch, options);
  }

  void MakeDurable(Status (Store::*call)(), std::string_view what) {
    const Ticket began = model_.Tick();
    shared_.Require((arena_.store.*call)(), what);
    model_.NoteFlush(began);
  }

  Status OpenFollower() {
    Options options = arena_.plan.options;
    options.read_only = true;
    options.flash.devices = {{arena_.setup.paths.follower_flash(), 4 * kMiB}};
    Result<Store> follower = OpenStore(arena_.setup.paths.database(), options, arena_.environment);
    WARMSTONE_RETURN_IF_ERROR(follower.status());
    arena_.follower = *std::move(follower);
    return {};
  }

  View CatchUp(std::unique_lock<std::mutex>& no_move) {
    const std::shared_lock lock(arena_.tables_mutex);
    no_move.lock();
    View view{.moment = model_.BeginRead()};
    shared_.Require(arena_.follower ? arena_.follower->CatchUp() : OpenFollower(), "a follower");
    model_.EndRead(*view.moment);
    for (int table = 0; table < kTables; ++table) {
      const Result<Table> found = arena_.follower->OpenTable(kTableNames[table]);
      if (StateOf(found, arena_.setup.paths) != model_.table(table).settled) {
        shared_.Fail("a follower is wrong about table " + std::to_string(table));
      }
      if (found.ok()) view.tables[table] = {*found, model_.table(table).created};
    }
    return view;
  }

  Arena& arena_;
  Shared& shared_;
  Model& model_;
  Dice dice_;
  std::optional<View> snapshot_;
};

struct Operation {
  void (Worker::*run)();
  int weight;
  // Some faults show only when other operations do not mend them by the way, so each run leaves
  // some out.
  int percent_of_runs;
};

constexpr Operation kOperations[] = {
    {&Worker::Get, 6000, 100},
    {&Worker::MultiGet, 800, 80},
    {&Worker::Walk, 200, 70},
    {&Worker::TakeSnapshot, 50, 50},
    {&Worker::ReleaseSnapshot, 50, 80},
    {&Worker::Put, 1200, 90},
    {&Worker::Delete, 150, 80},
    {&Worker::DeleteRange, 30, 30},
    {&Worker::WriteBatch, 300, 80},
    {&Worker::WriteBatchWithRange, 15, 20},
    {&Worker::Transact, 600, 60},
    {&Worker::Count, 100, 50},
    {&Worker::LoadLedger, 8, 20},
    {&Worker::Audit, 150, 80},
    {&Worker::Fill, 25, 70},
    {&Worker::Load, 12, 30},
    {&Worker::Erase, 8, 40},
    {&Worker::Flush, 10, 40},
    {&Worker::Compact, 3, 20},
    {&Worker::CompactRange, 5, 20},
    {&Worker::CreateTables, 30, 100},
    {&Worker::DropTable, 5, 8},
    {&Worker::SetPolicy, 15, 30},
    {&Worker::SetFormat, 5, 30},
    {&Worker::MoveTable, 20, 30},
    {&Worker::BackUpAndRestore, 6, 15},
    {&Worker::Follow, 40, 100},
    {&Worker::Warm, 20, 30},
    {&Worker::Check, 10, 20},
    {&Worker::Advise, 5, 20},
    {&Worker::SetWriteBudget, 15, 15},
    {&Worker::ChangeDevices, 30, 20},
    {&Worker::Fork, 10, 20},
    {&Worker::LetTimePass, 50, 70},
};

}  // namespace

TableRecord::State StateOf(const Result<Table>& table, const Paths& paths) {
  if (!table.ok()) return {};
  int place = kPlaces - 1;
  while (place > 0 && CanonicalPath(paths.place(place)) != table->directory()) --place;
  return {true, table->policy(), place};
}

void RunOperations(Arena& arena, const std::function<void(int)>& before) {
  Dice dice(arena.plan.seed);
  std::vector<void (Worker::*)()> deck;
  for (const Operation& operation : kOperations) {
    if (dice.Below(100) >= operation.percent_of_runs) continue;
    deck.insert(deck.end(), operation.weight, operation.run);
  }
  std::atomic<int> next = 0;
  std::vector<std::jthread> threads(arena.plan.threads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, seed = dice.Seed()] {
      Dice draws(seed);
      Worker worker(arena, draws.Seed());
      for (int number = next++; number < arena.plan.operations; number = next++) {
        before(number);
        auto run = deck[draws.Below(static_cast<int>(deck.size()))];
        // A load is short, and has to hear of every write.
        if (arena.flash_watch.StillLoading(arena.store) && draws.OneIn(4)) {
          run = draws.Pick({&Worker::Put, &Worker::Put, &Worker::Put, &Worker::Delete,
                            &Worker::Delete, &Worker::DeleteRange});
        }
        (worker.*run)();
      }
    });
  }
}

}  // namespace warmstone::stress
