#include "bench/run/scratch_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "db/refill/record_format.h"
#include "db/store/backup/inventory.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

Status StatusOf(const fs::path& path, std::error_code error) {
  return error ? ErrnoStatus(path, error.value()) : Status();
}

bool IsLog(const fs::path& file) {
  return file.extension() == ".log" && ParseUnsigned(file.stem().string());
}

Result<std::vector<fs::path>> FilesIn(const fs::path& directory) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    // A link that leads nowhere, as to a placed file that is missing, then fails to be copied.
    if (entry->is_regular_file(ignored) || !entry->exists(ignored)) files.push_back(entry->path());
  }
  if (error && error != std::errc::no_such_file_or_directory) return StatusOf(directory, error);
  return files;
}

// An empty `extension` stands for any.
template <typename Iterator>
uint64_t BytesOfFiles(const std::string& directory, std::string_view extension) {
  uint64_t bytes = 0;
  std::error_code error;
  for (Iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code no_file;
    const uint64_t size = entry->file_size(no_file);
    if (!no_file && (extension.empty() || entry->path().extension() == extension)) bytes += size;
  }
  return bytes;
}

Status CloneFile(const fs::path& file, const fs::path& directory) {
  const fs::path copy = directory / file.filename();
  std::error_code error;
  if (file.extension() == ".sst" || file.extension() == ".blob") {
    fs::create_hard_link(fs::canonical(file, error), copy, error);
    if (!error) return {};
  }
  fs::copy_file(file, copy, fs::copy_options::skip_existing, error);
  return StatusOf(file, error);
}

}  // namespace

Status CloneDatabase(const std::string& db, const std::string& wal_dir, const std::string& to,
                     const std::string& to_wal_dir) {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::path(db) / "CURRENT", ignored))
    return {StatusCode::kNotFound, "there is no store in " + db};
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<fs::path> files, FilesIn(db));
  for (const fs::path& file : files) {
    const std::string name = file.filename();
    if (name == "LOCK" || name.starts_with("LOG")) continue;
    if (HotPartName::Parse(name)) continue;  // The copy's flash is to start cold.
    if (name.starts_with("OPTIONS-") && !wal_dir.empty())
      continue;  // It names the original's logs.
    WARMSTONE_RETURN_IF_ERROR(CloneFile(file, to));
  }
  if (wal_dir.empty()) return {};

  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<fs::path> logs, FilesIn(wal_dir));
  for (const fs::path& file : logs) {
    if (IsLog(file)) WARMSTONE_RETURN_IF_ERROR(CloneFile(file, to_wal_dir));
  }
  return {};
}

bool HoldsBackup(const std::string& directory) {
  std::error_code ignored;
  return fs::exists(fs::path(directory) / kInventoryFile, ignored);
}

uint64_t BytesUnder(const std::string& directory) {
  return BytesOfFiles<fs::recursive_directory_iterator>(directory, "");
}

uint64_t BytesOfTableFiles(const std::string& db) {
  return BytesOfFiles<fs::directory_iterator>(db, ".sst");
}

Descriptor OpenNamelessFile(const std::string& directory) {
  Descriptor file(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file.get() >= 0) return file;
  // Not every file system has O_TMPFILE.
  std::string path = directory + "/warmstone-spill-XXXXXX";
  Descriptor named(mkostemp(path.data(), O_CLOEXEC));
  if (named.get() >= 0) unlink(path.c_str());
  return named;
}

int TransferAll(int file, IoKind kind, uint64_t offset, std::span<char> rest) {
  while (!rest.empty()) {
    const ssize_t done = RetryIfInterrupted([&] {
      const auto at = static_cast<off_t>(offset);
      return kind == IoKind::kRead ? pread(file, rest.data(), rest.size(), at)
                                   : pwrite(file, rest.data(), rest.size(), at);
    });
    if (done <= 0) return done < 0 ? errno : EIO;
    rest = rest.subspan(done);
    offset += done;
  }
  return 0;
}

ScratchSpace::~ScratchSpace() {
  std::error_code ignored;
  for (const std::string& directory : directories_) fs::remove_all(directory, ignored);
  for (auto parent = created_parents_.rbegin(); parent != created_parents_.rend(); ++parent) {
    fs::remove(*parent, ignored);
  }
}

Status ScratchSpace::Provide(const std::string& directory) {
  std::error_code error;
  if (fs::create_directory(directory, error)) created_parents_.push_back(directory);
  if (error == std::errc::file_exists) return ErrnoStatus(directory, ENOTDIR);
  return StatusOf(directory, error);
}

Result<std::string> ScratchSpace::NewDirectoryIn(const std::string& parent) {
  WARMSTONE_RETURN_IF_ERROR(Provide(parent));
  std::string directory = fs::path(parent) / "warmstone-scratch-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) return ErrnoStatus(parent, errno);
  return directories_.emplace_back(directory);
}

}  // namespace warmstone
