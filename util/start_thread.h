#pragma once

#include <pthread.h>

#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "util/errors.h"

namespace warmstone {

// Runs `body`, which must not throw, on `thread`. `name` shows in top and debuggers, and has at
// most 15 characters.
template <typename Body>
Status StartThread(std::thread& thread, const char* name, Body body) {
  try {
    thread = std::thread(std::move(body));
  } catch (const std::system_error& error) {
    return ErrnoStatus(std::string("starting thread ").append(name), error.code().value());
  }
  ::pthread_setname_np(thread.native_handle(), name);
  return {};
}

}  // namespace warmstone
