#include "db/tier/cache_stack.h"

#include <utility>

#include "db/advisor/advise.h"
#include "db/metrics/saved_statistics.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Empty if the database in `directory` has none.
Result<Sample> ReadSavedSample(const std::string& directory) {
  const Result<SavedStatistics> saved = ReadSavedStatistics(directory);
  if (saved.not_found()) return Sample();
  WARMSTONE_RETURN_IF_ERROR(saved.status());
  return saved->advisor_state.empty() ? Sample() : DecodeSample(saved->advisor_state);
}

}  // namespace

Result<CacheStack> CacheStack::Open(const FlashOptions& options,
                                    const FlashEnvironment& environment, const CacheOwner& owner) {
  std::shared_ptr<FlashCache> flash;
  if (!options.devices.empty()) {
    WARMSTONE_ASSIGN_OR_RETURN(flash, FlashCache::Open(options, environment));
  }
  return CacheStack(std::move(flash), options, environment, owner);
}

CacheStack::CacheStack(std::shared_ptr<FlashCache> flash, FlashOptions options,
                       FlashEnvironment environment, const CacheOwner& owner)
    : is_read_only_(!owner.may_save),
      options_(std::move(options)),
      environment_(std::move(environment)),
      flash_(std::move(flash)),
      meter_(std::make_shared<Meter>(owner.records_workload)) {
  if (flash_ != nullptr && flash_->options().mode != FlashMode::kVictim) {
    blocks_ = std::make_shared<BlockCache>(flash_);
  }
  if (!owner.records_workload || !owner.may_save) return;
  sampler_ = NewSampler(owner);
  Saver::Source source = owner.read_statistics;
  if (!source) source = [meter = meter_, cache = flash_] { return meter->Read(cache.get()); };
  saver_ = std::make_shared<Saver>(meter_, std::move(source), log());
}

// The meter saves the sample with the statistics, and so owns the sampler.
std::shared_ptr<Sampler> CacheStack::NewSampler(const CacheOwner& owner) const {
  const auto count_gets = [weak = std::weak_ptr(meter_)] {
    const std::shared_ptr<Meter> alive = weak.lock();
    return alive != nullptr ? alive->CountGets() : 0;
  };
  const SampledSetup setup{owner.dram_bytes, environment_.owner_caches_rows,
                           options_.index_memory_bytes, options_.admission, options_.scans};
  auto sampler = std::make_shared<Sampler>(setup, Sampler::Host{count_gets, owner.table_name});
  meter_->SaveAlong([sampler] { return EncodeSample(sampler->Copy()); });
  return sampler;
}

void CacheStack::ResumeSample(const std::string& directory) const {
  if (sampler_ == nullptr) return;
  Result<Sample> saved = ReadSavedSample(directory);
  if (saved.ok()) sampler_->Resume(*std::move(saved));
}

Result<Advice> CacheStack::Advise(std::span<const TableFacts> tables, const AdviceOptions& options,
                                  const std::string& directory) const {
  if (sampler_ != nullptr) return AdviseFrom(sampler_->Copy(), tables, options);
  const Result<Sample> saved = directory.empty() ? Sample() : ReadSavedSample(directory);
  return saved.ok() ? AdviseFrom(*saved, tables, options) : saved.status();
}

Status CacheStack::CheckHasFlash(const std::string& owner) const {
  if (flash_ != nullptr) return {};
  return {StatusCode::kNotSupported,
          owner + " was opened without flash, and must be opened again to get any"};
}

}  // namespace warmstone
