#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <string>

#include "device/file_device.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {

// Longer than any stall of a loaded machine.
inline constexpr Duration kNever = std::chrono::minutes(10);

inline std::string RandomBytes(size_t count) {
  static std::mt19937_64 random(TestSeed());
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// The bytes, or the error as text.
inline std::string ReadOrError(Device& device, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  const Status status = device.Read(offset, bytes);
  return status.ok() ? bytes : status.ToString();
}

// A real file with known content.
struct ScratchFile {
  explicit ScratchFile(std::string bytes) : content(std::move(bytes)) {
    WriteWholeFile(path, content);
  }

  std::unique_ptr<FileDevice> Open(FileDeviceOptions options = {}) const {
    options.io_timeout = kNever;
    return Unwrap(FileDevice::Open(path, options));
  }

  ScratchDirectory directory;
  std::string path = directory / "device";
  std::string content;
};

}  // namespace warmstone
