#include "bench/report/results.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "cli/text_file.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Empty where the kernel does not say, as on most ARM machines.
std::string ProcessorName() {
  Result<TextFile> file = TextFile::Open("/proc/cpuinfo");
  while (file.ok() && file->Next()) {
    const std::string_view line = file->line();
    if (line.starts_with("model name")) return std::string(Trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

}  // namespace

Machine DescribeMachine() {
  utsname names = {};
  uname(&names);
  Machine machine = {
      .cpu = ProcessorName(),
      .processors = UsableProcessors(),
      .memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
      .system = std::string(names.sysname) + " " + names.release + " " + names.machine,
  };
  if (machine.cpu.empty()) machine.cpu = names.machine;
  return machine;
}

}  // namespace warmstone
