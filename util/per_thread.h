#pragma once

#include <pthread.h>

#include <optional>
#include <utility>

namespace warmstone {

// The calling thread's T. Unlike a thread_local it outlasts the destructors of the program's own
// thread-local and static objects, which may still use a store.
template <typename T>
T& OfThisThread() {
  static constinit thread_local T* object = nullptr;
  if (object != nullptr) return *object;
  static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    const auto destroy = [](void*) { delete std::exchange(object, nullptr); };
    return ::pthread_key_create(&made, destroy) == 0 ? std::optional(made) : std::nullopt;
  }();
  object = new T();
  if (key) ::pthread_setspecific(*key, object);
  return *object;
}

}  // namespace warmstone
