#include <new>
#include <string>

#include "bindings/c/calls.h"

namespace warmstone::c {
namespace {

constexpr bool Matches(warmstone_code code, StatusCode same) {
  return static_cast<int>(code) == static_cast<int>(same);
}

static_assert(Matches(WARMSTONE_OK, StatusCode::kOk) &&
              Matches(WARMSTONE_NOT_FOUND, StatusCode::kNotFound) &&
              Matches(WARMSTONE_ALREADY_EXISTS, StatusCode::kAlreadyExists) &&
              Matches(WARMSTONE_INVALID_ARGUMENT, StatusCode::kInvalidArgument) &&
              Matches(WARMSTONE_NOT_SUPPORTED, StatusCode::kNotSupported) &&
              Matches(WARMSTONE_BUSY, StatusCode::kBusy) &&
              Matches(WARMSTONE_CLOSED, StatusCode::kClosed) &&
              Matches(WARMSTONE_CORRUPTION, StatusCode::kCorruption) &&
              Matches(WARMSTONE_NO_SPACE, StatusCode::kNoSpace) &&
              Matches(WARMSTONE_TIMED_OUT, StatusCode::kTimedOut) &&
              Matches(WARMSTONE_IO_ERROR, StatusCode::kIoError) &&
              Matches(WARMSTONE_CANCELLED, StatusCode::kCancelled) &&
              Matches(WARMSTONE_CONFLICT, StatusCode::kConflict));

// Stands in for any error that there is no memory for. It is never changed or freed.
constinit warmstone_error out_of_memory{StatusCode::kIoError, "I/O error: out of memory"};

}  // namespace

warmstone_error* NewError(const Status& status) noexcept {
  if (status.ok()) return nullptr;
  try {
    const std::string message = status.ToString();
    void* const memory = ::operator new(sizeof(warmstone_error) + message.size() + 1);
    char* const text = static_cast<char*>(memory) + sizeof(warmstone_error);
    text[message.copy(text, message.size())] = '\0';
    return new (memory) warmstone_error{status.code(), text};
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

int warmstone_error_code(const warmstone_error* error) {
  return error != nullptr ? static_cast<int>(error->code) : WARMSTONE_OK;
}

const char* warmstone_error_message(const warmstone_error* error) {
  return error != nullptr ? error->message : "OK";
}

warmstone_error* warmstone_error_new(int code, const char* message) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(message);
    if (code <= WARMSTONE_OK || code > WARMSTONE_CONFLICT) {
      return InvalidArgument(std::to_string(code) + " is no error's code: " + message);
    }
    return {static_cast<StatusCode>(code), message};
  });
}

void warmstone_error_free(warmstone_error* error) {
  if (error != &out_of_memory) ::operator delete(error);
}

}  // extern "C"
