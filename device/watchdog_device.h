#pragma once

#include <memory>
#include <string>

#include "device/device.h"
#include "util/clock.h"

namespace warmstone {

// Makes every call return within `timeout`, with kTimedOut, even if `device` blocks for ever.
//
// Calls run on a bounded set of threads, started when first needed; reads have threads of their
// own, or go straight through if the device's reads time out by themselves. While a call is stuck,
// later ones fail at once with kTimedOut, so no write can overtake one that may still land.
//
// Destroying the result destroys `device`, except that it never waits for a stuck call: `device`
// then lives until that call returns.
std::unique_ptr<Device> WithWatchdog(std::unique_ptr<Device> device, Duration timeout);

// Whether a device of that name lives on in this process, for a stuck call.
bool IsLeftBehind(const std::string& name);

}  // namespace warmstone
