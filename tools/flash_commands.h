// The commands that look after flash paths from outside a store.
#pragma once

#include <memory>

#include "tools/command.h"

namespace warmstone {

std::unique_ptr<Command> NewFlashInfoCommand();
std::unique_ptr<Command> NewFlashFormatCommand();
std::unique_ptr<Command> NewFlashClearCommand();

}  // namespace warmstone
