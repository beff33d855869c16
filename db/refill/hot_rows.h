#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "cache/common/secret.h"
#include "db/refill/record_format.h"

namespace warmstone {

// The rows of some parts of a record, to test keys against. Not thread-safe while it grows.
class HotRows {
 public:
  // Takes the part's rows.
  void Add(HotPart& part);

  // `flash_key` is the row's EntryKey::bytes.
  bool MayContain(std::string_view flash_key) const;
  // About the share of absent keys for which that is true.
  double false_rate() const { return false_rate_; }
  uint64_t size() const { return size_; }

 private:
  // The parts that name rows in one way. Mostly there is only one.
  struct Naming {
    Secret secret;
    std::multimap<uint32_t, ShortHashSet> shards;
  };

  std::map<std::pair<std::string, uint32_t>, Naming> namings_;  // By blinding and count of shards.
  uint64_t size_ = 0;
  double false_rate_ = 0;
};

}  // namespace warmstone
