// The process that the step `crash` kills.
#pragma once

#include "bench/flags/command_line.h"

namespace warmstone {

// Runs this program again, for the one `step`, on the closed store and its flash and without
// emulation. Succeeds once it has died of SIGKILL with the store open.
Status RunVictim(const Command& command, std::string_view step, const RunFlags& run,
                 const StoreFlags& store, const Configuration& configuration);

// Whether RunVictim() started this process, which should then end in KillThisProcess().
bool IsVictim();
void KillThisProcess();

}  // namespace warmstone
