#pragma once

#include <array>
#include <string>

#include "cache/flash_settings.h"
#include "cli/flags.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

// A --flash_NAME flag for each flash setting.
class FlashFlags {
 public:
  // This object must outlive `flags`.
  void AddTo(FlagSet& flags);

  // `default_path`, unless empty, stands in for a missing --flash_path. Every error is the user's.
  Result<FlashOptions> Parse(const std::string& default_path = "") const;

  // The flags that were given, unchecked.
  FlashSettings settings() const;

 private:
  std::array<std::string, kFlashSettings.size()> values_;
  bool required_ = false;
};

}  // namespace warmstone
