#include "bench/dss/operators/spill_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "bench/dss/operators/parallel.h"
#include "util/errors.h"
#include "util/hash.h"
#include "warmstone/flash_options.h"

namespace warmstone::tpch {
namespace {

uint64_t InWholePages(uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

// Sets errno if it fails.
Descriptor OpenNamelessFile(const std::string& directory) {
  Descriptor file(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file.get() >= 0) return file;
  // Not every file system has O_TMPFILE.
  std::string path = directory + "/warmstone-spill-XXXXXX";
  Descriptor named(mkostemp(path.data(), O_CLOEXEC));
  if (named.get() >= 0) unlink(path.c_str());
  return named;
}

// Returns 0, or the number of the error.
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

}  // namespace

SpillSpace::SpillSpace(SpillOptions options)
    : options_(std::move(options)),
      block_bytes_(std::clamp<uint64_t>(options_.work_memory / 16 / kPageBytes * kPageBytes,
                                        kPageBytes, kMiB)) {}

SpillStatistics SpillSpace::statistics() const {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

void SpillSpace::CountPasses(int passes) {
  const std::lock_guard lock(mutex_);
  statistics_.passes = std::max(statistics_.passes, passes);
}

Result<SpillSpace::Block> SpillSpace::Write(char* buffer, size_t bytes) {
  const Result<uint64_t> offset = Allocate();
  if (!offset.ok()) return offset.status();
  std::fill(buffer + bytes, buffer + InWholePages(bytes), '\0');
  WARMSTONE_RETURN_IF_ERROR(Transfer(IoKind::kWrite, *offset, {buffer, InWholePages(bytes)}));
  return Block{*offset, bytes, Hash64({buffer, bytes})};
}

Status SpillSpace::Read(const Block& block, char* buffer) {
  WARMSTONE_RETURN_IF_ERROR(
      Transfer(IoKind::kRead, block.offset, {buffer, InWholePages(block.bytes)}));
  if (Hash64({buffer, block.bytes}) == block.checksum) return {};
  return {StatusCode::kCorruption, Name() + " gave back other bytes than were written"};
}

void SpillSpace::Free(const Block& block) {
  const std::lock_guard lock(mutex_);
  free_offsets_.insert(block.offset);
}

Result<uint64_t> SpillSpace::Allocate() {
  const std::lock_guard lock(mutex_);
  if (file_.get() < 0) {
    file_ = OpenNamelessFile(options_.directory);
    if (const int error = errno; file_.get() < 0) return ErrnoStatus(Name(), error);
    if (options_.direct_io) fcntl(file_.get(), F_SETFL, O_DIRECT);
  }
  if (free_offsets_.empty()) return std::exchange(end_offset_, end_offset_ + block_bytes_);
  // The lowest, so that a run's blocks tend to follow each other.
  return free_offsets_.extract(free_offsets_.begin()).value();
}

Status SpillSpace::Transfer(IoKind kind, uint64_t offset, std::span<char> pages) {
  WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
  const auto real_io = [&] { return TransferAll(file_.get(), kind, offset, pages); };
  const TimePoint start = std::chrono::steady_clock::now();
  const int error = options_.model == nullptr
                        ? real_io()
                        : options_.model->Run({kind, 0, offset, pages.size()}, real_io);
  const Duration wait = std::chrono::steady_clock::now() - start;
  if (error != 0) return ErrnoStatus(Name(), error);

  const std::lock_guard lock(mutex_);
  statistics_.wait += wait;
  (kind == IoKind::kRead ? statistics_.bytes_read : statistics_.bytes_written) += pages.size();
  return {};
}

}  // namespace warmstone::tpch
