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

// `target`, which may be a declaration, gets the value of a Result. It is more than one statement.
#define WARMSTONE_ASSIGN_OR_RETURN(target, ...) \
  WARMSTONE_ASSIGN_THROUGH(WARMSTONE_JOIN(result_of_line_, __LINE__), target, __VA_ARGS__)
#define WARMSTONE_ASSIGN_THROUGH(result, target, ...) \
  auto result = (__VA_ARGS__);                        \
  if (!(result).ok()) return (result).status();       \
  target = *std::move(result) /* NOLINT(bugprone-macro-parentheses) */
#define WARMSTONE_JOIN(a, b) WARMSTONE_JOIN_EXPANDED(a, b)
#define WARMSTONE_JOIN_EXPANDED(a, b) a##b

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
