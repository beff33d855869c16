// How Warmstone reports failure. The library never throws, aborts or prints for bad input or an
// I/O fault.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "warmstone/export.h"

namespace warmstone {

// Later releases may add codes. Messages are for people, and may change.
enum class StatusCode {
  kOk,
  kNotFound,         // No such key, table or store.
  kAlreadyExists,    // The name, or the path, belongs to something else.
  kInvalidArgument,  // Bad input, or input past a limit.
  kNotSupported,     // Valid, but not for this store or this build.
  kBusy,             // In use by another store or process.
  kClosed,           // The store has been closed.
  kCorruption,       // Stored data failed a check.
  kNoSpace,
  kTimedOut,
  kIoError,
  kCancelled,  // By the caller's progress function.
  kConflict,   // A write has changed what a transaction read. Nothing was written: run it again.
};

// Success, or a code with a message that names the cause. A plain value.
class [[nodiscard]] WARMSTONE_EXPORT Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == StatusCode::kOk; }
  bool not_found() const { return code_ == StatusCode::kNotFound; }
  StatusCode code() const { return code_; }
  const std::string& message() const { return message_; }

  // "OK", or such as "I/O error: /data/000012.log: Input/output error".
  std::string ToString() const;

 private:
  StatusCode code_ = StatusCode::kOk;
  std::string message_;
};

// A value, or the status that says why there is none. It owns the value. As with std::optional,
// `*` and `->` require ok().
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  // `failure` must not be OK.
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return value_.has_value(); }
  bool not_found() const { return status_.not_found(); }
  const Status& status() const { return status_; }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

  // The fallback stands in for every failure, not only for kNotFound.
  T value_or(T fallback) const& { return value_.value_or(std::move(fallback)); }
  T value_or(T fallback) && { return std::move(value_).value_or(std::move(fallback)); }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace warmstone
