#include "db/store/upkeep/upkeep.h"

#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/adapter/warming.h"
#include "db/store/core/writer.h"
#include "util/errors.h"

namespace warmstone::internal {

Result<WarmResult> Warm(TableState& table, const WarmOptions& options) {
  StoreState& store = table.store;
  const std::optional<BlockLayer> layer = FindBlockLayer(*store.rocks.options.env->GetFileSystem());
  if (!layer) return CannotWarm(store.caches->flash().get());
  // What is in the write buffer now would be in a cold file after a restart.
  if (store.writer() && table.flash_policy != CachePolicy::kNone && table.HasUnflushedRows()) {
    WARMSTONE_RETURN_IF_ERROR(store.writer()->Flush());
  }
  const WarmedFamily family{store.rocks.options, std::bind_front(&TableState::ListFiles, &table),
                            std::bind_front(&TableState::CheckOpen, &table),
                            store.rocks.indexes->may_page()};
  return WarmRange(*layer, family, options);
}

Result<Advice> Advise(StoreState& store, const AdviceOptions& options) {
  using Properties = rocksdb::DB::Properties;
  std::vector<TableFacts> tables;
  for (const TablePointer& table : store.catalog.Tables()) {
    const Gate::Pass pass = table->gate.Enter();
    if (!pass) continue;  // It has just been dropped.
    const TableOptions settings = table->options();
    tables.push_back({table->name, table->FileBytes(),
                      table->Property(Properties::kEstimateNumKeys), settings.policy,
                      /*placed=*/!settings.directory.empty()});
  }
  return store.caches->Advise(tables, options, store.directory.path());
}

}  // namespace warmstone::internal
