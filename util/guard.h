// What stands between a public call and the code behind it. That code may throw, for want of memory
// or of threads, and must not run at all in a forked child.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "util/fork.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// Joins the parts into the message. If memory is too short for that, the message says so instead.
Status SafeStatus(StatusCode code, std::initializer_list<std::string_view> parts) noexcept;
// kIoError. It allocates nothing.
Status OutOfMemory() noexcept;
// Inside a catch block: whether the thread is ending, by pthread_exit() or pthread_cancel(). The C
// library ends the process unless the block rethrows.
bool IsThreadEnding() noexcept;
// Inside a catch block: kIoError, with the cause. Rethrows if IsThreadEnding().
Status StatusOfException();
// kClosed, for whatever a child process has from its parent.
Status InheritedHandle() noexcept;

// Runs `call`, which returns a Status or a Result, and turns an exception into a status. For code
// that an exception leaves sound.
template <typename Call>
auto Contained(const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (...) {
    return StatusOfException();
  }
}

// For work whose failure there is nobody to tell of.
template <typename Work>
void IgnoringExceptions(const Work& work) {
  static_cast<void>(Contained([&] {
    work();
    return Status();
  }));
}

// Runs `work`. If an exception would leave it, `last_words` gets the cause, and the thread then
// sleeps for good, with no destructor having run. For code that is not safe to unwind.
void HaltOnThrow(const std::function<void()>& work,
                 const std::function<void(std::string_view cause)>& last_words);

// Guards code that an exception leaves unsound, as it does RocksDB. The first exception trips the
// guard, which then refuses every call, as it does in a forked child. What it guards must from then
// on never be destroyed. Safe from many threads.
class Guard {
 public:
  // `mend_thread` is called on each thread that an exception has unwound.
  explicit Guard(void (*mend_thread)() = nullptr) : mend_thread_(mend_thread) {}

  // As Contained(). A thread that ends inside `call` trips the guard too.
  template <typename Call>
  auto Run(const Call& call) -> decltype(call()) {
    if (!usable()) [[unlikely]] {
      return Refusal();
    }
    try {
      return call();
    } catch (...) {
      return TripOnException();
    }
  }

  void Trip(std::string_view cause);
  bool tripped() const { return tripped_.load(std::memory_order_acquire); }
  bool inherited() const { return stamp_.inherited(); }
  bool usable() const { return !tripped() && !inherited(); }
  // Why it is not usable.
  Status Refusal() const;

 private:
  Status TripOnException();

  void (*const mend_thread_)();
  const ForkStamp stamp_;
  std::atomic<bool> tripped_ = false;
  Mutex trip_mutex_;
  std::array<char, 128> cause_{};  // Written once, before tripped_.
};

}  // namespace warmstone
