#include "db/advisor/saved_sample.h"

#include <utility>

#include "db/metrics/meter.h"
#include "db/metrics/saved_statistics.h"
#include "util/errors.h"

namespace warmstone {

std::shared_ptr<Sampler> NewSavedSampler(const std::shared_ptr<Meter>& meter,
                                         const SampledSetup& setup,
                                         std::function<std::string(uint32_t)> table_name) {
  const auto count_gets = [weak = std::weak_ptr(meter)] {
    const std::shared_ptr<Meter> alive = weak.lock();
    return alive != nullptr ? alive->CountGets() : 0;
  };
  auto sampler = std::make_shared<Sampler>(setup, Sampler::Host{count_gets, std::move(table_name)});
  meter->SaveAlong([sampler] { return EncodeSample(sampler->Copy()); });
  return sampler;
}

Result<Sample> ReadSavedSample(const std::string& directory) {
  const Result<SavedStatistics> saved = ReadSavedStatistics(directory);
  if (saved.not_found()) return Sample();
  WARMSTONE_RETURN_IF_ERROR(saved.status());
  if (saved->advisor_state.empty()) return Sample();
  return DecodeSample(saved->advisor_state);
}

void ResumeSavedSample(Sampler& sampler, const std::string& directory) {
  if (Result<Sample> saved = ReadSavedSample(directory); saved.ok()) {
    sampler.Resume(*std::move(saved));
  }
}

}  // namespace warmstone
