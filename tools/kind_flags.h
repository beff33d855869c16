// The flags that give a new table counters or expiry.
#pragma once

#include <string>

#include "cli/flags.h"
#include "tools/rows/time_text.h"
#include "util/errors.h"
#include "warmstone/options.h"

namespace warmstone {

// It must outlive the FlagSet that it is added to.
class KindFlags {
 public:
  void AddTo(FlagSet& flags) {
    flags_ = &flags;
    flags.Bool("counters", counters_, "The new table's values are counters");
    flags.Text(
        "expire_after", lifetime_, "TIME",
        "Its rows expire after this, such as 30m or 7d; with 'never', only those that say so");
  }

  // Every error is the user's.
  Status ApplyTo(TableOptions& table) const {
    table.counters = counters_;
    if (!flags_->given("expire_after")) return {};
    if (counters_) return InvalidArgument("--counters and --expire_after do not go together");
    const Result<std::chrono::seconds> lifetime = ParseLifetime(lifetime_);
    if (!lifetime.ok()) return InvalidArgument("--expire_after: " + lifetime.status().message());
    table.expire_after = *lifetime;
    return {};
  }

 private:
  const FlagSet* flags_ = nullptr;
  bool counters_ = false;
  std::string lifetime_;
};

}  // namespace warmstone
