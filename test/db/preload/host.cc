// A program that treats its descriptors roughly, for running under the preloaded library:
//
//   preload_host SCENARIO FIRST SECOND
//
// The two are different table files. Every answer is compared with the kernel's own.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

namespace fs = std::filesystem;

const char* first = nullptr;
const char* second = nullptr;

void Expect(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::fprintf(stderr, "wrong at line %d, with errno %d\n", line, errno);
  ::_exit(1);
}

int Open(const char* path, int flags = O_RDONLY) {
  const int descriptor = ::open(path, flags, 0600);
  Expect(descriptor >= 0);
  return descriptor;
}

bool ReadsAsKernel(int descriptor, off_t offset, size_t bytes) {
  alignas(4096) char ours[8192];
  alignas(4096) char kernels[8192];
  errno = EDOM;
  const ssize_t our_bytes = ::pread(descriptor, ours, bytes, offset);
  const int our_error = std::exchange(errno, EDOM);
  const ssize_t kernels_bytes = ::syscall(SYS_pread64, descriptor, kernels, bytes, offset);
  return our_bytes == kernels_bytes && our_error == errno &&
         (our_bytes < 0 ||
          std::string_view(ours, our_bytes) == std::string_view(kernels, our_bytes));
}

// Backward in strides, which is no scan, and then in order, which is one.
void ReadAll(int descriptor, int line = __builtin_LINE()) {
  const off_t size = ::lseek(descriptor, 0, SEEK_END);
  for (off_t offset = size / 4096 * 4096 + 4096; offset >= 0; offset -= 3 * off_t{4096}) {
    Expect(ReadsAsKernel(descriptor, offset, 4096), line);
  }
  for (off_t offset = 0; offset < size; offset += 8192) {
    if (offset % 65536 == 0) ::readahead(descriptor, offset, 65536);
    Expect(ReadsAsKernel(descriptor, offset, 8192), line);
  }
}

int Warm(const char* path) {
  const int descriptor = Open(path);
  ReadAll(descriptor);
  return descriptor;
}

void Reads() {
  ::close(Warm(first));
  ::close(Warm(second));
}

void Errors() {
  const int descriptor = Warm(first);
  Expect(ReadsAsKernel(descriptor, -1, 10) && ReadsAsKernel(descriptor, 5, 0));
  Expect(ReadsAsKernel(descriptor, INT64_MAX - 3, 10) && ReadsAsKernel(-1, 0, 10));
  Expect(ReadsAsKernel(Open(first, O_WRONLY), 0, 10) && ReadsAsKernel(Open(first, O_PATH), 0, 10));
  if (const int direct = ::open(first, O_RDONLY | O_DIRECT); direct >= 0) {
    Expect(ReadsAsKernel(direct, 1, 10));
    ReadAll(direct);
  }
  const std::string missing = std::string(first) + ".missing.sst";
  Expect(::open(missing.c_str(), O_RDONLY) == -1 && errno == ENOENT);
  Expect(::unlink(missing.c_str()) == -1 && errno == ENOENT);
  Expect(::rename(missing.c_str(), first) == -1 && errno == ENOENT);
  Expect(::mkdir(missing.c_str(), 0700) == 0 && ReadsAsKernel(Open(missing.c_str()), 0, 10));
  errno = EDOM;
  Expect(::close(descriptor) == 0 && errno == EDOM);
  Expect(::close(descriptor) == -1 && errno == EBADF);
}

void ReusedDescriptors() {
  const int descriptor = Warm(first);
  ReadAll(::dup(descriptor));
  ::dup2(Warm(second), descriptor);
  ReadAll(descriptor);
  const int unseen = Warm(first);
  ::syscall(SYS_close, unseen);
  Expect(ReadsAsKernel(unseen, 0, 10));
  Expect(::syscall(SYS_openat, AT_FDCWD, second, O_RDONLY) == unseen);
  ReadAll(unseen);
}

void ChangedFiles() {
  const std::string link = std::string(first) + ".link.sst";
  const int descriptor = Warm(first);
  fs::create_hard_link(first, link);
  const int linked = Warm(link.c_str());
  fs::copy_file(second, link, fs::copy_options::overwrite_existing);  // In place.
  ReadAll(descriptor);
  ReadAll(linked);
  const int unread = Open(second);
  fs::resize_file(first, 100'000);
  ReadAll(descriptor);
  Expect(::rename(first, second) == 0);
  ReadAll(unread);
  Warm(second);
  Expect(::unlink(second) == 0 && ::unlink(link.c_str()) == 0);
  ReadAll(linked);
}

// The program's next files get the numbers that the flash had, unless it has kept them.
template <void (*CloseAll)()>
void AfterClosingAll() {
  Warm(first);
  CloseAll();
  const std::string own = std::string(first) + ".own";
  std::vector<int> descriptors(200);
  for (int& descriptor : descriptors) descriptor = Open(own.c_str(), O_RDWR | O_CREAT);
  Warm(second);
  for (const int descriptor : descriptors) Expect(::close(::dup(descriptor)) == 0);
}

void CloseEach() {
  for (int descriptor = 3; descriptor < 200; ++descriptor) ::close(descriptor);
}
void CloseRange() { Expect(::close_range(3, ~0U, 0) == 0 || errno == ENOSYS); }
void CloseFrom() { ::closefrom(3); }
void CloseUnseen() {
  for (int descriptor = 3; descriptor < 200; ++descriptor) ::syscall(SYS_close, descriptor);
}

// As a daemon does, with the table file open already.
void ClosedOutput() {
  const int descriptor = Open(first);
  ::close(STDOUT_FILENO);
  ReadAll(descriptor);
  Expect(Open("/dev/null", O_WRONLY) == STDOUT_FILENO);
}

void AwaitSuccess(pid_t child) {
  int status = -1;
  Expect(::waitpid(child, &status, 0) == child && status == 0);
}

void Forks() {
  const int descriptor = Warm(first);
  std::atomic<bool> done = false;
  std::thread reader([&] {
    while (!done) ReadAll(descriptor);
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = ::fork();
    if (child == 0) {
      ReadAll(descriptor);
      CloseFrom();
      if (round % 2 == 0) ::execlp("true", "true", nullptr);
      std::exit(0);
    }
    AwaitSuccess(child);
  }
  done = true;
  reader.join();
  Warm(second);
}

// The child opens a table file while its parent has flash.
void Children() {
  Warm(first);
  const pid_t child = ::fork();
  if (child == 0) {
    Warm(second);
    std::exit(0);
  }
  AwaitSuccess(child);
}

int signalled_descriptor = -1;
std::atomic<int> signals_handled = 0;

void Signals() {
  signalled_descriptor = Warm(first);
  std::signal(SIGALRM, [](int) {
    const int error = errno;
    Expect(ReadsAsKernel(signalled_descriptor, 8192, 4096));
    ++signals_handled;
    errno = error;
  });
  const itimerval often{{0, 2000}, {0, 2000}};
  ::setitimer(ITIMER_REAL, &often, nullptr);
  while (signals_handled < 50) ReadAll(signalled_descriptor);

  // One of the library's threads must not take a signal that the program has begun to wait for.
  sigset_t awaited;
  ::sigemptyset(&awaited);
  ::sigaddset(&awaited, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  ::kill(::getpid(), SIGTERM);
  int taken = 0;
  Expect(::sigwait(&awaited, &taken) == 0 && taken == SIGTERM);
}

void ExitWhileReading() {
  const int descriptor = Warm(first);
  for (int thread = 0; thread < 3; ++thread) {
    std::thread([descriptor] {
      while (true) ReadAll(descriptor);
    }).detach();
  }
  Warm(second);
}

void Maps() {
  for (const char* path : {first, second}) {
    Expect(::mmap(nullptr, 4096, PROT_READ, MAP_SHARED, Open(path), 0) != MAP_FAILED);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      {"reads", Reads},
      {"errors", Errors},
      {"reused_descriptors", ReusedDescriptors},
      {"changed_files", ChangedFiles},
      {"close", AfterClosingAll<CloseEach>},
      {"close_range", AfterClosingAll<CloseRange>},
      {"closefrom", AfterClosingAll<CloseFrom>},
      {"close_unseen", AfterClosingAll<CloseUnseen>},
      {"closed_output", ClosedOutput},
      {"forks", Forks},
      {"children", Children},
      {"signals", Signals},
      {"exit", ExitWhileReading},
      {"maps", Maps}};
  Expect(argc == 4);
  first = argv[2];
  second = argv[3];
  scenarios.at(argv[1])();
}
