// Shorthands for making and passing on a Status.
#pragma once

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "warmstone/status.h"

#define WARMSTONE_RETURN_IF_ERROR(expression)                                      \
  do {                                                                             \
    if (::warmstone::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

namespace warmstone {

inline Status InvalidArgument(std::string message) {
  return {StatusCode::kInvalidArgument, std::move(message)};
}

// `subject` is what failed, usually a path.
inline Status ErrnoStatus(const std::string& subject, int error_number) {
  const bool full = error_number == ENOSPC || error_number == EDQUOT;
  return {full ? StatusCode::kNoSpace : StatusCode::kIoError,
          subject + ": " + std::generic_category().message(error_number)};
}

}  // namespace warmstone
