// Leaving the interpreter's lock for the length of a call into the store.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>
#include <tuple>
#include <utility>

#include "util/fork.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone::python {

namespace nb = nanobind;

// For `work` that may take the GIL. While the interpreter ends, Python before 3.14 answers that by
// ending the thread, and unwinding through C++ would abort. The thread sleeps instead, as in 3.14.
template <typename Work>
auto SleepingIfEnded(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    while (true) ::pause();
  }
}

// `work` must not touch a Python object.
template <typename Work>
auto WithoutGil(const Work& work) {
  struct Release {
    ~Release() { Retake(thread); }
    [[gnu::noinline]] static void Retake(PyThreadState* state) {
      SleepingIfEnded([state] { PyEval_RestoreThread(state); });
    }
    PyThreadState* const thread = PyEval_SaveThread();
  };
  const Release release;
  return work();
}

// Within WithoutGil().
template <typename Work>
void WithGil(const Work& work) {
  struct Hold {
    ~Hold() { PyGILState_Release(state); }
    const PyGILState_STATE state = SleepingIfEnded(PyGILState_Ensure);
  };
  const Hold hold;
  work();
}

// Holds what is for one thread at a time, and has Python's threads take turns with it. Whoever has
// the turn never waits for the GIL. A forked child may find it half changed, and leaves it alone.
template <typename T>
class Exclusive {
 public:
  template <typename... Arguments>
  explicit Exclusive(Arguments&&... arguments)
      : value_(std::make_unique<T>(std::forward<Arguments>(arguments)...)) {}
  Exclusive(Exclusive&&) = delete;
  ~Exclusive() {
    if (inherited()) std::ignore = value_.release();
  }

  bool inherited() const { return stamp_.inherited(); }

  // Throws a Status in a forked child.
  template <typename Work>
  auto Use(const Work& work) {
    if (inherited()) throw Status(StatusCode::kClosed, "this belongs to the process before fork()");
    const MutexLock lock(mutex_);
    return work(*value_);
  }

  template <typename Work>
  auto UseWithoutGil(const Work& work) {
    return WithoutGil([&] { return Use(work); });
  }

 private:
  const ForkStamp stamp_;
  Mutex mutex_;
  std::unique_ptr<T> value_;
};

}  // namespace warmstone::python
