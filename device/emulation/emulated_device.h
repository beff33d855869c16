#pragma once

#include <memory>

#include "device/device.h"
#include "device/emulation/timing_model.h"

namespace warmstone {

// Delays each call on `device` until `model` says that it has ended. The requests of a batch
// overlap. A null model returns `device` itself.
std::unique_ptr<Device> WithTiming(std::unique_ptr<Device> device,
                                   std::shared_ptr<TimingModel> model);

}  // namespace warmstone
