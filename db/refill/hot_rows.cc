#include "db/refill/hot_rows.h"

#include <algorithm>
#include <cmath>

#include "cache/format/region_format.h"
#include "util/hash.h"

namespace warmstone {

void HotRows::Add(HotPart& part) {
  const std::optional<Secret> secret = Secret::OfBlinding(part.blinding);
  if (!secret || part.rows.empty()) return;
  Naming& naming = namings_[{part.blinding, part.row_shards}];
  naming.secret = *secret;
  for (auto& [shard_number, set] : part.rows) {
    size_ += set.size();
    false_rate_ = std::max(false_rate_, std::ldexp(1.0, -set.precision()));
    naming.shards.emplace(shard_number, std::move(set));
  }
}

bool HotRows::MayContain(std::string_view flash_key) const {
  for (const auto& [way, naming] : namings_) {
    const uint64_t hash = naming.secret.Blind(flash_key)[0];
    auto [shard, end] =
        naming.shards.equal_range(static_cast<uint32_t>(HashToRange(hash, way.second)));
    for (; shard != end; ++shard) {
      if (shard->second.MayContain(ShortHash(hash))) return true;
    }
  }
  return false;
}

}  // namespace warmstone
