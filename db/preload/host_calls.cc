#include "db/preload/host_calls.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <string>

#include "db/preload/libc.h"
#include "db/preload/served_process.h"
#include "util/guard.h"
#include "util/path.h"

namespace warmstone::host_calls {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_inside = false;
// The process whose ServedProcess is in memory. Handlers at fork would miss vfork() and clone().
constinit std::atomic<pid_t> served_pid = 0;

enum class IfUnserved { kPass, kBegin };

template <typename Work>
void Enter(IfUnserved unserved, const Work& work) {
  if (is_inside || (unserved == IfUnserved::kPass && served_pid != ::getpid())) return;
  is_inside = true;
  const int error_number = errno;
  int cancel_state = 0;
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  IgnoringExceptions([&] {
    ServedProcess& process = OfThisProcess<ServedProcess>();
    if (unserved == IfUnserved::kBegin) {
      if (process.pid() != ::getpid()) return;
      served_pid = process.pid();
    }
    work(process);
  });
  errno = error_number;
  is_inside = false;
  ::pthread_setcancelstate(cancel_state, nullptr);
}

// One spelling for each file. A link keeps its own name, by which it is deleted.
std::string Spelled(std::string_view path) {
  const std::string parent = ParentOf(path);
  return CanonicalPath(parent.empty() ? "." : parent) + "/" + LeafOf(path);
}

std::optional<FileUse> UseOf(std::string_view path, int flags) {
  const bool writes = (flags & O_ACCMODE) != O_RDONLY;
  if (path.ends_with("/LOCK") && writes) return FileUse::kLock;
  if (!IsTableOrBlobFile(path) || (flags & O_PATH) != 0) return std::nullopt;
  if (!writes) return FileUse::kRead;
  return (flags & O_TRUNC) != 0 ? std::optional(FileUse::kWrite) : std::nullopt;
}

// It runs after the program's own handlers and destructors, which may still use a database.
[[gnu::destructor]] void FinishAtExit() {
  Enter(IfUnserved::kPass, [](ServedProcess& process) { process.Finish(); });
}

}  // namespace

void Opened(int descriptor, const char* path, int flags) {
  if (WatchedDescriptors::MayHave(descriptor)) Closing(descriptor, descriptor);  // Unseen.
  if (const std::optional<FileUse> use = UseOf(path, flags)) {
    Enter(IfUnserved::kBegin,
          [&](ServedProcess& process) { process.NoteOpened(descriptor, Spelled(path), *use); });
  }
}

std::optional<ssize_t> Read(int descriptor, uint64_t offset, std::span<char> out) {
  std::optional<ssize_t> bytes;
  Enter(IfUnserved::kPass, [&](ServedProcess& process) {
    if (const auto file = process.FindServed(descriptor))
      bytes = file->Read(descriptor, offset, out);
  });
  return bytes;
}

bool TakeHint(int descriptor, uint64_t offset, size_t bytes) {
  bool taken = false;
  Enter(IfUnserved::kPass, [&](ServedProcess& process) {
    const auto file = process.FindServed(descriptor);
    taken = file != nullptr && file->TakeHint(descriptor, offset, bytes);
  });
  return taken;
}

void Mapping(int descriptor) {
  Enter(IfUnserved::kPass, [&](ServedProcess& process) { process.NoteMapped(descriptor); });
}

void Closing(unsigned first, unsigned last) {
  for (auto next = WatchedDescriptors::Lowest(first, last); next;
       next = WatchedDescriptors::Lowest(*next + 1, last)) {
    Enter(IfUnserved::kPass, [&](ServedProcess& process) { process.NoteClosing(*next); });
  }
}

int Move(const char* from, const char* to) {
  std::optional<int> result;
  int error_number = errno;
  const auto move = [&] {
    result = to != nullptr ? libc::rename(from, to) : libc::unlink(from);
    if (result != 0) error_number = errno;
    return result == 0;
  };
  if (from != nullptr && IsTableOrBlobFile(from)) {
    Enter(IfUnserved::kPass, [&](ServedProcess& process) {
      process.Move(Spelled(from), to != nullptr ? Spelled(to) : "", move);
    });
  }
  if (!result) move();
  errno = error_number;
  return result.value_or(-1);
}

}  // namespace warmstone::host_calls
