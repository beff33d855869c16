#pragma once

#include <cstdint>

namespace warmstone {

// A value that no other call, process or machine will produce, for naming things that are stored.
uint64_t UniqueId64();

}  // namespace warmstone
