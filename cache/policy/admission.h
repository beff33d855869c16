// Which misses are worth a flash write. The engine and the advisor's model both ask here.
#pragma once

#include <optional>

#include "cache/format/region_format.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// An entry that was just missed. Every hit saves about one disk read, so its worth is reads per
// byte: heat over weight.
struct Candidate {
  EntryKind kind = EntryKind::kBlock;
  int heat = 0;    // Recent reads, this one included.
  int weight = 1;  // How many typical entries it would displace.
  // Above 0 if the index limits the cache and this entry is too small for its place there: by how
  // many times.
  int index_weight = 0;
  bool has_unused_flash = false;  // And index to cover it.
  bool has_garbage = false;       // Enough that new entries displace nothing for now.
};

// The queue that the entry starts in, or nothing to refuse it.
std::optional<Queue> Admit(Admission admission, const Candidate& candidate);

}  // namespace warmstone
