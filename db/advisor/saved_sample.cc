#include "db/advisor/saved_sample.h"

#include "db/metrics/saved_statistics.h"
#include "util/errors.h"

namespace warmstone {

Result<Sample> ReadSavedSample(const std::string& directory) {
  const Result<SavedStatistics> saved = ReadSavedStatistics(directory);
  if (saved.not_found()) return Sample();
  WARMSTONE_RETURN_IF_ERROR(saved.status());
  if (saved->advisor_state.empty()) return Sample();
  return DecodeSample(saved->advisor_state);
}

}  // namespace warmstone
