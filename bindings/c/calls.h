// What every C function does around its C++ call: it checks the arguments, contains exceptions and
// hands over the results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "bindings/c/handles.h"
#include "util/errors.h"
#include "util/guard.h"

// Returns kInvalidArgument, naming the argument, if it is null.
#define WARMSTONE_REQUIRE(argument)                                                       \
  do {                                                                                    \
    if ((argument) == nullptr) return ::warmstone::InvalidArgument(#argument " is NULL"); \
  } while (false)
// The same for `argument`, unless `argument_size` is 0.
#define WARMSTONE_REQUIRE_BYTES(argument)                  \
  do {                                                     \
    if (argument##_size != 0) WARMSTONE_REQUIRE(argument); \
  } while (false)

namespace warmstone::c {

// Null if `status` is OK.
warmstone_error* NewError(const Status& status) noexcept;

// Runs the body of a C function, which returns a Status. It sets the outputs last, since they must
// stay empty on a failure.
template <typename Body>
warmstone_error* Call(const Body& body) {
  return NewError(Contained(body));
}

template <typename... Outputs>
void Clear(Outputs*... outputs) {
  ((outputs != nullptr ? void(*outputs = {}) : void()), ...);
}

// Runs `step` unless an earlier one has failed. The first failure stays in `failure`.
template <typename Step>
const Status& UnlessFailed(Status& failure, const Step& step) {
  if (failure.ok()) failure = Contained(step);
  return failure;
}

// As Call(), for a step of a handle that has a `failure`.
template <typename Handle, typename Step>
warmstone_error* CallStep(Handle* handle, std::string_view name, const Step& step) {
  return handle != nullptr ? NewError(UnlessFailed(handle->failure, step))
                           : NewError(SafeStatus(StatusCode::kInvalidArgument, {name, " is NULL"}));
}

Result<WriteOptions> WriteOptionsOf(int durability);
ReadOptions ReadOptionsOf(const warmstone_snapshot* snapshot);
Result<KeyRange> RangeOf(const char* lower, size_t lower_size, const char* upper,
                         size_t upper_size);
Result<ExpiryTime> ExpiryOf(int64_t expires_at_ms);
int64_t MillisecondsOf(ExpiryTime expires_at);

// The failure behind the empty answer of a call that returns no status.
Status WhyNoAnswer(const Store& store);

// These are for warmstone_free(), and throw if memory is short. A zero byte ends each text.
char* NewText(std::string_view bytes);
char** NewTextList(std::span<const std::string> texts);

}  // namespace warmstone::c
