#include "db/store/core/writer.h"

#include <chrono>
#include <future>

#include "db/metrics/read_context.h"
#include "db/rocks/status.h"
#include "db/store/metadata/stored_options.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone::internal {

Status Writer::Flush() {
  WARMSTONE_RETURN_IF_ERROR(PrepareToWrite());
  ++running_flushes_;
  const bool had_unlogged_writes = has_unlogged_writes_.exchange(false);
  const auto flush = [this] { return disk_faults.Explain(FlushTables()); };
  Status status = rows != nullptr ? rows->Flush(flush) : flush();
  if (!status.ok() && had_unlogged_writes) has_unlogged_writes_ = true;
  --running_flushes_;
  return status;
}

Status Writer::FlushTables() {
  {
    const auto held = catalog.HoldAll();
    WARMSTONE_RETURN_IF_ERROR(FlushDatabase(held.database));
    if (!disk_faults.flush_may_be_unfinished(held.database)) return {};
  }
  const Gate::Pause pause(write_gate);
  return disk_faults.FlushToTheEnd(catalog.HoldAll().database);
}

Status Writer::Compact() { return CompactTables(catalog.Tables(), {}); }

Status Writer::Compact(const TablePointer& table, const KeyRange& range) {
  WARMSTONE_RETURN_IF_ERROR(CompactTables({table}, range));
  return table->dropped ? table->Refusal() : Status();
}

Status Writer::CompactTables(const std::vector<TablePointer>& chosen, const KeyRange& range) {
  if (rows != nullptr) rows->sweeper().CatchUp();
  WARMSTONE_RETURN_IF_ERROR(Flush());
  for (const TablePointer& table : chosen) {
    const Catalog::Held held = catalog.Hold({table});
    const auto compact = [&](bool moves_blobs) {
      return disk_faults.Explain(CompactDatabase(held.database, range, moves_blobs));
    };
    // A blob file spans any range, so it can be freed only by a pass over the whole table.
    const bool is_whole = !range.lower_bound && !range.upper_bound;
    const bool recompresses = is_whole && HasBlobsOfFormerFormat(held.database);
    WARMSTONE_RETURN_IF_ERROR(compact(recompresses));
    // Only a compaction finds out how much garbage they have.
    if (is_whole && HasBlobGarbage(held.database)) WARMSTONE_RETURN_IF_ERROR(compact(true));
  }
  return {};
}

Moment Writer::Freeze() {
  const Gate::Pass between_loads = load_gate.Enter();
  const auto release = std::bind_front(&rocksdb::DB::ReleaseSnapshot, db_.get());
  const rocksdb::Snapshot* const snapshot = db_->GetSnapshot();
  return snapshot != nullptr ? Moment{.snapshot = {snapshot, release}} : Moment();
}

Status Writer::RunAside(const std::function<Status(StoreState&)>& call) {
  constexpr std::chrono::milliseconds kPollPeriod(20);
  if (!guard->usable()) return guard->Refusal();
  const auto run = [this, &call] { return guard->Run([&] { return call(*this); }); };
  if (!has_threads_) return run();
  std::future<Status> outcome;
  const Status submitted = Contained([&]() -> Status {
    WARMSTONE_RETURN_IF_ERROR(aside_.Start());
    const auto task = std::make_shared<std::packaged_task<Status()>>(
        [this, call] { return guard->Run([&] { return call(*this); }); });
    outcome = task->get_future();
    aside_.Submit({[task] { (*task)(); }});
    return {};
  });
  if (!submitted.ok()) return run();
  while (outcome.wait_for(kPollPeriod) != std::future_status::ready) {
    if (guard->tripped()) return guard->Refusal();
  }
  try {
    Status status = outcome.get();
    return status.ok() || !guard->tripped() ? std::move(status) : guard->Refusal();
  } catch (const std::future_error&) {
    return run();  // The store has closed, and its threads are gone.
  }
}

// What the row tier asks of its host.

void Writer::WithTable(uint32_t table_id, const std::function<void(const RowTable&)>& action) {
  const TablePointer table = catalog.FindById(table_id);
  if (table == nullptr) return;
  const ScopedValue charge(ThisThreadReads().caller.row_account, table->meter->offers.get());
  if (const Gate::Pass pass = table->gate.Enter()) action(table->ForRows());
}

Status Writer::HoldTable(uint32_t table_id, const std::function<void(const RowTable*)>& action) {
  return guard->Run([&] {
    const TablePointer table = CheckHeadroom().ok() ? catalog.FindById(table_id) : nullptr;
    const Catalog::Held held = table != nullptr ? catalog.Hold({table}) : Catalog::Held();
    const std::vector<Family>& families = held.database.families;
    if (families.empty()) {
      action(nullptr);
    } else {
      const RowTable found{table_id, table->flash_policy.load(), db_.get(), families[0].get(),
                           table->indexes};
      action(&found);
    }
    return Status();
  });
}

Status Writer::LogMarker(std::string_view marker, bool sync) {
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  return guard->Run([&] {
    const Gate::Pass pass = write_gate.Enter();
    return AppendMarker(marker, sync);
  });
}

std::string Writer::OpeningMark() const {
  constexpr size_t kMaxNameBytes = 64;
  const Result<std::string> manifest = directory.Read("CURRENT");
  const Result<std::string> options = NewestOptionsFile(directory);
  if (!manifest.ok() || !options.ok()) return {};
  return manifest->substr(0, kMaxNameBytes) + *options;
}

}  // namespace warmstone::internal
