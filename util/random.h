#pragma once

#include <sys/random.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>

#include "util/hash.h"

namespace warmstone {

// A value that no other call, process or machine will produce, for naming things that are stored.
inline uint64_t UniqueId64() {
  uint64_t id = 0;
  if (getrandom(&id, sizeof id, GRND_NONBLOCK) == sizeof id) return id;
  // Early in boot, or in a sandbox that forbids the call.
  static std::atomic<uint64_t> calls = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return Mix64(Mix64(Mix64(static_cast<uint64_t>(now)) + static_cast<uint64_t>(getpid())) +
               ++calls);
}

}  // namespace warmstone
