#include "device/file_io.h"

#include <sys/resource.h>
#include <unistd.h>

#include "util/errors.h"
#include "util/units.h"

namespace warmstone {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Status WriteFully(const Descriptor& file, const std::string& path, uint64_t offset,
                  std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = RetryIfInterrupted([&] {
      return ::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    if (written <= 0) return ErrnoStatus(path, written < 0 ? errno : EIO);
    offset += static_cast<uint64_t>(written);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  return {};
}

Status CheckFileSizeLimit(const std::string& path, uint64_t end_bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || end_bytes <= limit.rlim_cur) return {};
  return {StatusCode::kIoError, ErrnoStatus(path, EFBIG).message() +
                                    " for the process's limit of " + FormatSize(limit.rlim_cur) +
                                    " (RLIMIT_FSIZE)"};
}

}  // namespace warmstone
