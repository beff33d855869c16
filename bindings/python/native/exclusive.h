#pragma once

#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "bindings/python/native/gil.h"
#include "util/fork.h"
#include "warmstone/status.h"

namespace warmstone::python {

// Holds what is for one thread at a time, and has Python's threads take turns with it. Nobody waits
// for a turn while holding the GIL, nor for the GIL during a turn. A forked child may find it half
// changed, and leaves it alone. All calls are made with the GIL.
template <typename T>
class Exclusive {
 public:
  template <typename... Arguments>
  explicit Exclusive(Arguments&&... arguments)
      : value_(std::make_unique<T>(std::forward<Arguments>(arguments)...)) {}
  Exclusive(Exclusive&&) = delete;
  ~Exclusive() {
    if (stamp_.inherited()) std::ignore = value_.release();
  }

  // These two throw a Status after End(), and in a forked child. The first is for brief work.
  template <typename Work>
  auto Use(const Work& work) {
    RefuseIfInherited();
    const std::unique_lock turn = TakeTurn();
    return work(Value());
  }

  template <typename Work>
  auto UseWithoutGil(const Work& work) {
    RefuseIfInherited();
    return WithoutGil([&] {
      const std::lock_guard turn(mutex_);
      return work(Value());
    });
  }

  // Does nothing where those would throw.
  template <typename Work>
  void UseIfOpen(const Work& work) {
    if (stamp_.inherited()) return;
    const std::unique_lock turn = TakeTurn();
    if (value_ != nullptr) work(*value_);
  }

  void End() {
    if (stamp_.inherited()) return;
    WithoutGil([this] {
      const std::lock_guard turn(mutex_);
      value_.reset();
    });
  }

 private:
  void RefuseIfInherited() const {
    if (!stamp_.inherited()) return;
    throw Status(StatusCode::kClosed, "this belongs to the process before fork()");
  }

  T& Value() const {
    if (value_ != nullptr) return *value_;
    throw Status(StatusCode::kClosed,
                 "this has been closed, or its transaction or block has ended");
  }

  std::unique_lock<std::mutex> TakeTurn() {
    while (!mutex_.try_lock()) WithoutGil([this] { const std::lock_guard awaited(mutex_); });
    return {mutex_, std::adopt_lock};
  }

  const ForkStamp stamp_;
  std::mutex mutex_;
  std::unique_ptr<T> value_;
};

}  // namespace warmstone::python
