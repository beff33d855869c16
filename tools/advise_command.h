#pragma once

#include <memory>

#include "tools/command.h"

namespace warmstone {

std::unique_ptr<Command> NewAdviseCommand();

}  // namespace warmstone
