// What the programs have in common towards a terminal and a shell.
#pragma once

#include <string>
#include <string_view>

#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitWrongUsage = 2;

// Such as "0.1.0".
std::string_view WarmstoneVersion();
// Of the library that is running.
std::string RocksDbVersion();
// Such as "warmstone_bench 0.1.0 (RocksDB 7.8.3)", with a line end.
std::string VersionLine(std::string_view program);

// These write at once, and are safe from many threads. They first remove any progress line.
void PrintOut(std::string_view text);
void PrintErr(std::string_view text);
// One line on the standard error: "PROGRAM: LABEL: MESSAGE", safe for a terminal.
void PrintDiagnostic(std::string_view label, std::string_view message);
// Fails if anything given to PrintOut() was lost, as on a full disk.
Status OutputStatus();
// Whether that was because the reader of a pipe had gone, as `head` does.
bool OutputWasClosed();

// Replaces the progress line on the standard error, if that is a terminal. Empty removes it.
void ShowProgress(std::string_view line);
bool ProgressIsShown();

// Prints warnings and errors as diagnostics.
LogFunction ConsoleLog();

// From now on, SIGINT, SIGTERM, SIGHUP or a closed pipe only makes Interrupted() true. A later one
// of the three ends the process at once. A SIGHUP that is ignored, as under nohup, stays so.
void CatchInterrupts();
bool Interrupted();

}  // namespace warmstone
