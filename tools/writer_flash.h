// The flash that a writing command opens a store with.
#pragma once

#include <string>

#include "cli/flash_flags.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

struct WriterFlash {
  FlashOptions options;
  bool recorded = false;  // The paths are from the store's record, and may be out of date.
};

// What the flags say, and with `use_record`, for all else what the store in `directory` has on
// record. A record that cannot be used gets a warning. Every error is the user's.
Result<WriterFlash> ChooseWriterFlash(const std::string& directory, const FlashFlags& flags,
                                      bool use_record);

}  // namespace warmstone
