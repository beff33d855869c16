#include "test/stress/flash_watch.h"

#include <thread>
#include <utility>

#include "cache/format/layout.h"

namespace warmstone::stress {
namespace {

thread_local uint64_t pages_read = 0;

bool IsInSlot(uint64_t offset) { return offset >= Layout::CheckpointOffset(kCheckpointAreas); }

bool IsPageOfRows(std::span<const char> bytes) {
  return !bytes.empty() && ClaimedItemBytes({bytes.data(), bytes.size()}) == bytes.size() &&
         (bytes[4] & 1) != 0;
}

}  // namespace

class FlashWatch::WatchedDevice final : public Device {
 public:
  WatchedDevice(std::unique_ptr<Device> device, FlashWatch& watch)
      : device_(std::move(device)), watch_(watch) {}

  const std::string& name() const override { return device_->name(); }
  uint64_t size_bytes() const override { return device_->size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into) override {
    ReadRequest request{offset, into, {}};
    ReadBatch({&request, 1});
    return request.status;
  }
  void ReadBatch(std::span<ReadRequest> requests) override {
    if (!requests.empty()) watch_.DelayIfLoading(requests.front().offset);
    device_->ReadBatch(requests);
    for (const ReadRequest& request : requests) {
      if (request.status.ok() && IsPageOfRows(request.into)) ++pages_read;
    }
  }
  Status Write(uint64_t offset, std::string_view bytes) override {
    Status status = device_->Write(offset, bytes);
    if (status.ok() && offset > 0 && !IsInSlot(offset)) ++watch_.new_checkpoints_;
    return status;
  }
  Status Sync() override { return device_->Sync(); }
  bool reads_time_out() const override { return device_->reads_time_out(); }

 private:
  const std::unique_ptr<Device> device_;
  FlashWatch& watch_;
};

FlashWatch::FlashWatch(Shared& shared, std::chrono::milliseconds loader_read_delay)
    : shared_(shared),
      loader_read_delay_(loader_read_delay),
      loading_(loader_read_delay.count() > 0) {}

std::unique_ptr<Device> FlashWatch::Wrap(std::unique_ptr<Device> device) {
  return std::make_unique<WatchedDevice>(std::move(device), *this);
}

bool FlashWatch::StillLoading(const Store& store) {
  if (!loading_) return false;
  const uint64_t checkpoints = new_checkpoints_.exchange(0);
  if (store.GetStatistics().flash.devices_loading == 0) return loading_ = false;
  shared_.tally.while_loading.checkpoints += checkpoints;
  return true;
}

void FlashWatch::NoteWrite(const Store& store, std::span<const Change> changes) {
  if (refilling_) shared_.refilling = refilling_ = store.GetStatistics().flash.refills_running > 0;
  for (const Change& change : refilling_ ? changes : std::span<const Change>()) {
    Tally::WhileRefilling& during = shared_.tally.while_refilling;
    ++(change.end == change.begin + 1 ? during.writes : during.range_deletes);
  }
  if (!StillLoading(store)) return;
  Tally::WhileLoading& tally = shared_.tally.while_loading;
  for (const Change& change : changes) {
    const bool of_one_key = change.end == change.begin + 1;
    ++(change.put ? tally.puts : of_one_key ? tally.deletes : tally.range_deletes);
  }
}

uint64_t FlashWatch::PagesReadByThisThread() { return pages_read; }

// The loader's reads begin at a page, and those of lookups hardly ever do.
void FlashWatch::DelayIfLoading(uint64_t offset) {
  if (!loading_ || !IsInSlot(offset) || offset % kPageBytes != 0) return;
  ++shared_.delayed_loader_reads;
  std::this_thread::sleep_for(loader_read_delay_);
  --shared_.delayed_loader_reads;
}

}  // namespace warmstone::stress
