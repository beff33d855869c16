#include "util/grace_periods.h"

#include <optional>

#include "test/support/catch.h"

namespace warmstone {
namespace {

TEST_CASE("memory is freed once its readers have left, though new ones keep coming") {
  GracePeriods periods;
  RetiredMemory retired(periods);
  std::optional<GracePeriods::Reading> older(std::in_place, periods);
  retired.Add(::operator new(8), 8);
  for (int attempt = 0; attempt < 5; ++attempt) retired.Collect();
  CHECK(retired.bytes() == 8);

  // Somebody is reading at every moment.
  for (int turn = 0; turn < 3; ++turn) {
    const GracePeriods::Reading newer(periods);
    older.reset();
    retired.Collect();
    older.emplace(periods);
  }
  CHECK(retired.bytes() == 0);
}

}  // namespace
}  // namespace warmstone
