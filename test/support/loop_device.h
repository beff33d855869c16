#pragma once

#include <cstdint>
#include <string>

#include "test/support/run_program.h"

namespace warmstone {

// A block device on a scratch file. Its path is empty where none can be set up.
struct LoopDevice {
  explicit LoopDevice(const std::string& file, uint64_t sector_bytes = 512) {
    const ProgramResult result = RunProgram(
        {"losetup", "--find", "--show", "--sector-size", std::to_string(sector_bytes), file});
    if (result.exit_status == 0) path = result.out.substr(0, result.out.find('\n'));
  }
  ~LoopDevice() {
    if (!path.empty()) RunProgram({"losetup", "--detach", path});
  }
  LoopDevice(const LoopDevice&) = delete;
  LoopDevice& operator=(const LoopDevice&) = delete;

  std::string path;
};

}  // namespace warmstone
