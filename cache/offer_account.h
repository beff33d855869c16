#pragma once

#include <atomic>
#include <cstdint>

namespace warmstone {

// What became of the offers of one of the cache's users, such as a table. As in FlashStatistics.
struct OfferAccount {
  std::atomic<uint64_t> admitted = 0;
  std::atomic<uint64_t> admitted_bytes = 0;
  std::atomic<uint64_t> refused_by_admission = 0;
  std::atomic<uint64_t> refused_by_budget = 0;
  std::atomic<uint64_t> refused_too_large = 0;
  std::atomic<uint64_t> dropped = 0;
};

}  // namespace warmstone
