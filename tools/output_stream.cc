#include "tools/output_stream.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "cli/console.h"
#include "db/metadata/directory.h"
#include "db/placement/links.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {

OutputStream::~OutputStream() {
  if (descriptor_ >= 0) close(descriptor_);
  if (has_draft()) unlink(draft_path_.c_str());
}

Status OutputStream::Open() {
  if (path_ == "-" || path_ == "/dev/stdout") return {};
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && access(path_.c_str(), W_OK) != 0) return ErrnoStatus(path_, errno);
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    return descriptor_ >= 0 ? Status() : ErrnoStatus(path_, errno);
  }
  final_path_ = CanonicalPath(path_);
  std::string draft = final_path_ + ".partial-" + std::to_string(getpid());
  descriptor_ = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                     exists ? old.st_mode & 0777 : 0666);
  if (descriptor_ < 0) return ErrnoStatus(path_, errno);
  draft_path_ = std::move(draft);
  return {};
}

bool OutputStream::is_terminal() const {
  return isatty(descriptor_ >= 0 ? descriptor_ : STDOUT_FILENO) == 1;
}

Status OutputStream::Write(std::string_view bytes) {
  if (descriptor_ < 0) {
    PrintOut(bytes);
    return OutputStatus();
  }
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return ErrnoStatus(path_, errno);
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Status OutputStream::Finish() {
  if (!has_draft()) return {};
  if (fsync(descriptor_) != 0 || std::rename(draft_path_.c_str(), final_path_.c_str()) != 0) {
    return ErrnoStatus(path_, errno);
  }
  draft_path_.clear();
  return Directory(*rocksdb::FileSystem::Default(), ParentOf(final_path_)).Sync();
}

}  // namespace warmstone
