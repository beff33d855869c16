#include "device/file_size_limit.h"

#include <sys/resource.h>

#include "util/errors.h"
#include "util/units.h"

namespace warmstone {

Status CheckFileSizeLimit(const std::string& path, uint64_t end_bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || end_bytes <= limit.rlim_cur) return {};
  return {StatusCode::kIoError, ErrnoStatus(path, EFBIG).message() +
                                    " for the process's limit of " + FormatSize(limit.rlim_cur) +
                                    " (RLIMIT_FSIZE)"};
}

}  // namespace warmstone
