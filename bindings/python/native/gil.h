// Leaving the interpreter's lock for the length of a call into the store.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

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

}  // namespace warmstone::python
