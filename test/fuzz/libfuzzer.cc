#include <cstdint>
#include <cstdlib>

#include "test/fuzz/fuzz_target.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const name = std::getenv("WARMSTONE_FUZZ_TARGET");
  static const auto run = warmstone::FindFuzzTarget(name == nullptr ? "" : name).run;
  run({reinterpret_cast<const char*>(data), size});
  return 0;
}
