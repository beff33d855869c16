#include "db/rocks/host/info_log.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <utility>

#include "device/file_io.h"
#include "util/fork.h"
#include "util/guard.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

using LinePrefix = std::array<char, 64>;

// The time and the thread, as in any LOG of RocksDB's. Returns the length.
size_t FormatLinePrefix(LinePrefix& prefix) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  tm local{};
  {
    const MutexLock no_fork(ForkMutex());  // The C library locks its time zone.
    ::localtime_r(&now.tv_sec, &local);
  }
  const size_t length = std::strftime(prefix.data(), prefix.size(), "%Y/%m/%d-%H:%M:%S", &local);
  return length + std::snprintf(&prefix[length], prefix.size() - length, ".%06ld %d ",
                                now.tv_nsec / 1000, ::gettid());
}

// Some lines go on to name keys, which an erase could not take back.
size_t LengthBeforeKeys(std::string_view line) {
  for (const std::string_view words : {"] Manual compaction", "version edit to MANIFEST"}) {
    const size_t start = line.find(words);
    if (start != std::string_view::npos) return start + words.size();
  }
  return line.size();
}

class InfoLog final : public rocksdb::Logger {
 public:
  explicit InfoLog(std::string path) : path_(std::move(path)) { OpenIfNeeded(); }

  using Logger::Logv;
  void Logv(const char* format, va_list arguments) override {
    char* text = nullptr;
    if (::vasprintf(&text, format, arguments) < 0) return;
    const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
    const size_t length = LengthBeforeKeys(text);
    LinePrefix prefix;
    char newline = '\n';
    const bool ends_line = length > 0 && text[length - 1] == newline;
    const std::array<iovec, 3> parts = {{{prefix.data(), FormatLinePrefix(prefix)},
                                         {text, length},
                                         {&newline, ends_line ? 0U : 1U}}};
    const size_t end_bytes = file_bytes_ + prefix.size() + length + 1;
    if (!Contained([&] { return CheckFileSizeLimit(path_, end_bytes); }).ok()) return;
    const ssize_t written = ::writev(OpenIfNeeded(), parts.data(), parts.size());
    if (written > 0) file_bytes_ += static_cast<size_t>(written);
  }

  size_t GetLogFileSize() const override { return file_bytes_; }

 private:
  // Returns the descriptor, which is negative if the disk has no room even for an empty file.
  int OpenIfNeeded() {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC;
    const MutexLock lock(mutex_);
    if (file_.get() < 0) file_ = Descriptor(::open(path_.c_str(), kFlags, 0644));
    return file_.get();
  }

  const std::string path_;
  Mutex mutex_;
  Descriptor file_;
  std::atomic<size_t> file_bytes_ = 0;
};

}  // namespace

std::shared_ptr<rocksdb::Logger> NewInfoLog(std::string path) {
  return std::make_shared<InfoLog>(std::move(path));
}

}  // namespace warmstone
