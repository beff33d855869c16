#include <rocksdb/db.h>

#include <utility>

#include "db/advisor/advise.h"
#include "db/advisor/saved_sample.h"
#include "db/store/core/store_state.h"
#include "db/victim/victim_cache.h"
#include "util/errors.h"

namespace warmstone::internal {

void StoreState::StartSampling(const Options& options, bool caches_rows) {
  if (!options.record_workload) return;
  const FlashOptions& flash = options.flash;
  sampler_ = NewSavedSampler(meter_,
                             {options.dram_cache_bytes, caches_rows, flash.index_memory_bytes,
                              flash.admission, flash.scans},
                             [this](uint32_t id) {
                               const Catalog::TablePointer table = catalog_.FindById(id);
                               return table != nullptr ? table->name : std::string();
                             });
  ResumeSavedSample(*sampler_, directory_.path());
  if (victim_cache_ != nullptr) victim_cache_->SampleInto(sampler_);
}

Result<Advice> StoreState::Advise(const AdviceOptions& options) {
  using Properties = rocksdb::DB::Properties;
  std::vector<TableFacts> tables;
  for (const Catalog::TablePointer& table : catalog_.Tables()) {
    const Gate::Pass pass = table->gate.Enter();
    if (!pass) continue;  // It has just been dropped.
    const TableOptions settings = table->options();
    TableFacts& facts = tables.emplace_back();
    facts = {.name = table->name, .policy = settings.policy, .placed = !settings.directory.empty()};
    table->db->GetIntProperty(table->family.get(), Properties::kLiveSstFilesSize, &facts.bytes);
    table->db->GetIntProperty(table->family.get(), Properties::kEstimateNumKeys, &facts.rows);
  }
  const Result<Sample> sample =
      sampler_ != nullptr ? sampler_->Copy() : ReadSavedSample(directory_.path());
  WARMSTONE_RETURN_IF_ERROR(sample.status());
  return AdviseFrom(*sample, tables, options);
}

}  // namespace warmstone::internal
