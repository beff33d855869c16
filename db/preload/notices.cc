#include "db/preload/notices.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "util/file_id.h"
#include "util/text.h"

namespace warmstone {
namespace {

const std::optional<FileId> first_standard_error = FileId::Of(STDERR_FILENO);

// A daemon that has closed its standard error may have anything under that number. One that has
// pointed it at a log appends to that.
bool IsMeantForMessages() {
  struct stat file {};
  if (::fstat(STDERR_FILENO, &file) != 0) return false;
  return FileId::Of(file) == first_standard_error || S_ISFIFO(file.st_mode) ||
         S_ISCHR(file.st_mode) || (::fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) != 0;
}

}  // namespace

void Notify(std::string_view message) {
  pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
  if (!IsMeantForMessages() || ::poll(&output, 1, 0) != 1 || output.revents != POLLOUT) return;
  const std::string line = "warmstone: " + EscapeForTerminal(message) + "\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace warmstone
