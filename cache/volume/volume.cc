#include "cache/volume/volume.h"

#include <algorithm>
#include <cassert>

namespace warmstone {
namespace {

constexpr int kFailedReadsBeforeGivingUp = 8;
constexpr Duration kFirstPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::seconds(32);

}  // namespace

Volume::Volume(std::string path, std::unique_ptr<Device> device, const Layout& layout,
               const Services& services)
    : path_(std::move(path)),
      device_(std::move(device)),
      layout_(layout),
      services_(services),
      back_off_(services.disk_latency) {
  services.monitor.NoteDeviceOpened(path_);
}

bool Volume::Read(uint64_t offset, std::span<char> into) {
  return readable() && NoteRead(device_->Read(offset, into), into.size());
}

void Volume::ReadBatch(std::span<ReadRequest> requests) {
  if (!readable()) {
    for (ReadRequest& request : requests) request.status = {StatusCode::kTimedOut, name()};
    return;
  }
  device_->ReadBatch(requests);
  for (const ReadRequest& request : requests) NoteRead(request.status, request.into.size());
}

bool Volume::Write(uint64_t offset, std::string_view bytes) {
  assert(offset >= kPageBytes && offset + bytes.size() <= layout_.size_bytes());
  if (!writable() || !NoteWrite(device_->Write(offset, bytes))) return false;
  services_.monitor.NoteWritten(path_, bytes.size());
  return true;
}

void Volume::NoteDamage(uint64_t entries) {
  services_.monitor.damaged_entries.Add(entries);
  if (damage_logged_.exchange(true)) return;
  services_.monitor.Log(
      LogLevel::kWarning,
      "flash " + name() + " returned damaged entries; they are dropped as they are found");
}

void Volume::Probe() {
  if (writable() && readable()) return;
  {
    const MutexLock lock(mutex_);
    if (services_.clock.Now() < probe_at_) return;
    pause_ = std::clamp(pause_ * 2, kFirstPause, kLongestPause);
    probe_at_ = services_.clock.Now() + pause_;
  }
  // Writing the header also repairs a file that was truncated under us.
  if (!services_.budget.ReserveForMetadata(kPageBytes)) return;
  std::string page = EncodeHeader(layout_);
  const bool written = device_->Write(0, page).ok();
  services_.budget.Settle(kPageBytes);
  if (written) services_.monitor.NoteWritten(path_, kPageBytes);
  if (!device_->Read(0, page).ok()) return;
  failed_reads_ = 0;
  readable_ = true;
  if (!written) return;
  writable_ = true;
  services_.monitor.Log(LogLevel::kInfo, "flash " + name() + " is back in service");
}

bool Volume::NoteRead(const Status& status, size_t bytes) {
  if (status.ok()) {
    services_.monitor.bytes_read.Add(bytes);
    if (failed_reads_.load(std::memory_order_relaxed) != 0) failed_reads_ = 0;
    return true;
  }
  services_.monitor.NoteIoError(path_);
  services_.monitor.RememberError(status.ToString());
  if (status.code() == StatusCode::kTimedOut || ++failed_reads_ >= kFailedReadsBeforeGivingUp) {
    TakeOutOfService(status, /*reads_too=*/true);
  }
  return false;
}

bool Volume::NoteWrite(const Status& status) {
  if (status.ok()) return true;
  services_.monitor.NoteIoError(path_);
  TakeOutOfService(status, /*reads_too=*/status.code() == StatusCode::kTimedOut);
  return false;
}

void Volume::TakeOutOfService(const Status& cause, bool reads_too) {
  const bool was_readable = reads_too && readable_.exchange(false);
  const bool was_writable = writable_.exchange(false);
  if (!was_readable && !was_writable) return;
  {
    const MutexLock lock(mutex_);
    const TimePoint now = services_.clock.Now();
    // A device that has worked for a while starts again with the shortest pause.
    if (pause_ == Duration() || now > probe_at_ + kLongestPause) pause_ = kFirstPause;
    probe_at_ = now + pause_;
  }
  services_.monitor.LogError("flash " + name() + " failed, so " +
                             (reads_too ? "reads go to disk" : "nothing new is cached on it") +
                             " until it works again: " + cause.ToString());
}

}  // namespace warmstone
