#include "util/guard.h"

#include <exception>
#include <new>
#include <string>
#include <utility>

namespace warmstone {
namespace {

// Short enough for a string to hold without allocating.
constexpr const char* kOutOfMemory = "out of memory";

}  // namespace

Status SafeStatus(StatusCode code, std::initializer_list<std::string_view> parts) noexcept {
  try {
    std::string message;
    for (const std::string_view part : parts) message += part;
    return {code, std::move(message)};
  } catch (const std::bad_alloc&) {
    return {code, kOutOfMemory};
  }
}

Status OutOfMemory() noexcept { return {StatusCode::kIoError, kOutOfMemory}; }

// What unwinds such a thread is no C++ exception. Catching it as abi::__forced_unwind would bind a
// reference to null, which a sanitizer reports.
bool IsThreadEnding() noexcept { return std::current_exception() == nullptr; }

Status StatusOfException() {
  if (IsThreadEnding()) throw;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::exception& exception) {
    return SafeStatus(StatusCode::kIoError, {"an exception was thrown: ", exception.what()});
  } catch (...) {
    return SafeStatus(StatusCode::kIoError, {"an exception was thrown"});
  }
}

Status InheritedHandle() noexcept {
  return SafeStatus(StatusCode::kClosed,
                    {"the handle belongs to the parent process: after fork(), open a new one"});
}

Status Guard::TripOnException() {
  Trip(IsThreadEnding() ? std::string_view("a thread ended inside a call")
                        : StatusOfException().message());
  if (mend_thread_ != nullptr) IgnoringExceptions(mend_thread_);
  if (IsThreadEnding()) throw;
  return Refusal();
}

void Guard::Trip(std::string_view cause) {
  const MutexLock lock(trip_mutex_);
  if (tripped()) return;
  cause.copy(cause_.data(), cause_.size() - 1);
  tripped_.store(true, std::memory_order_release);
}

Status Guard::Refusal() const {
  if (inherited()) return InheritedHandle();
  return SafeStatus(StatusCode::kIoError,
                    {cause_.data(), "; the store has stopped: close it and open it again"});
}

}  // namespace warmstone
