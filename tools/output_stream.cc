#include "tools/output_stream.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "cli/console.h"
#include "db/store/metadata/directory.h"
#include "db/store/placement/links.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {

OutputStream::~OutputStream() {
  if (has_draft()) unlink(draft_path_.c_str());
}

Status OutputStream::Open(Permissions permissions) {
  if (path_ == "-" || path_ == "/dev/stdout") return {};
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && access(path_.c_str(), W_OK) != 0) return ErrnoStatus(path_, errno);
  if (exists && !S_ISREG(old.st_mode)) {
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    return file_.get() >= 0 ? Status() : ErrnoStatus(path_, errno);
  }
  final_path_ = CanonicalPath(path_);
  std::string draft = final_path_ + ".partial-" + std::to_string(getpid());
  if (exists) permissions.mode &= old.st_mode;
  WARMSTONE_ASSIGN_OR_RETURN(file_, CreateFileWith(draft, permissions));
  draft_path_ = std::move(draft);
  return {};
}

bool OutputStream::is_terminal() const {
  return isatty(file_.get() >= 0 ? file_.get() : STDOUT_FILENO) == 1;
}

Status OutputStream::Write(std::string_view bytes) {
  if (file_.get() < 0) {
    PrintOut(bytes);
    return OutputStatus();
  }
  while (!bytes.empty()) {
    const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return ErrnoStatus(path_, errno);
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Status OutputStream::Finish() {
  if (!has_draft()) return {};
  if (fsync(file_.get()) != 0 || std::rename(draft_path_.c_str(), final_path_.c_str()) != 0) {
    return ErrnoStatus(path_, errno);
  }
  draft_path_.clear();
  return Directory(*rocksdb::FileSystem::Default(), ParentOf(final_path_)).Sync();
}

}  // namespace warmstone
