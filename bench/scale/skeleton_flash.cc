#include "bench/scale/skeleton_flash.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "bench/run/scratch_space.h"
#include "cache/volume/flash_path.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr const char* kSkeletonName = "the test device";

class SkeletonDevice final : public Device {
 public:
  SkeletonDevice(SkeletonFlash& flash, std::unique_ptr<Device> file)
      : flash_(flash), file_(std::move(file)) {}

  const std::string& name() const override { return file_->name(); }
  uint64_t size_bytes() const override { return flash_.size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into) override { return flash_.Read(offset, into); }
  Status Write(uint64_t offset, std::string_view bytes) override {
    return flash_.Write(offset, bytes);
  }
  Status Sync() override { return {}; }
  // Or each read would go by way of another thread.
  bool reads_time_out() const override { return true; }

 private:
  SkeletonFlash& flash_;
  const std::unique_ptr<Device> file_;
};

Status MakeSparse(const Descriptor& file, const std::string& name, uint64_t size_bytes) {
  const bool made = file.get() >= 0 && ftruncate(file.get(), static_cast<off_t>(size_bytes)) == 0;
  return made ? Status() : ErrnoStatus(name, errno);
}

Status Transfer(const Descriptor& file, IoKind kind, uint64_t offset, std::span<char> bytes) {
  const int error = TransferAll(file.get(), kind, offset, bytes);
  return error == 0 ? Status() : ErrnoStatus(kSkeletonName, error);
}

}  // namespace

// The cache reserves no space for a file that has its size already, and a sound header.
Result<std::unique_ptr<SkeletonFlash>> SkeletonFlash::Make(const std::string& directory,
                                                           uint64_t size_bytes) {
  const Layout layout(size_bytes, ChooseRegionBytes(size_bytes));
  const std::string path = directory + "/" + std::string(kFlashFileName);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  WARMSTONE_RETURN_IF_ERROR(MakeSparse(file, path, layout.size_bytes()));
  Descriptor kept(memfd_create("skeleton", MFD_CLOEXEC));
  WARMSTONE_RETURN_IF_ERROR(MakeSparse(kept, kSkeletonName, layout.size_bytes()));
  std::unique_ptr<SkeletonFlash> flash(new SkeletonFlash(layout, std::move(kept)));
  WARMSTONE_RETURN_IF_ERROR(flash->Write(0, EncodeHeader(layout)));
  return flash;
}

std::unique_ptr<Device> SkeletonFlash::InPlaceOf(std::unique_ptr<Device> file) {
  return std::make_unique<SkeletonDevice>(*this, std::move(file));
}

Status SkeletonFlash::Read(uint64_t offset, std::span<char> into) {
  const Slot slot = Describe(offset);
  if (slot.stamp == 0) return Transfer(kept_, IoKind::kRead, offset, into);
  const auto within = static_cast<uint32_t>(offset - layout_.SlotOffset(SlotAt(offset)));
  if (within == 0) {
    std::ranges::fill(into, '\0');
    std::copy_n(slot.header.begin(), std::min(slot.header.size(), into.size()), into.begin());
    return {};
  }
  const std::string blank(std::max<size_t>(into.size(), kItemHeaderBytes) - kItemHeaderBytes, '\0');
  const Item item{.body = blank};
  if (SizeOfCode(item.size()) != into.size()) {
    return {StatusCode::kNotSupported, "the test device reads only whole items"};
  }
  EncodeItem(item, {slot.stamp, within}, into.data());
  return {};
}

Status SkeletonFlash::Write(uint64_t offset, std::string_view bytes) {
  if (offset >= layout_.SlotOffset(0) && offset == layout_.SlotOffset(SlotAt(offset))) {
    WARMSTONE_RETURN_IF_ERROR(NoteFirstWrite(SlotAt(offset), bytes));
  }
  if (Describe(offset).stamp != 0) return {};
  std::string copy(bytes);
  return Transfer(kept_, IoKind::kWrite, offset, copy);
}

SkeletonFlash::Slot SkeletonFlash::Describe(uint64_t offset) const {
  const MutexLock lock(mutex_);
  return offset < layout_.SlotOffset(0) ? Slot() : slots_[SlotAt(offset)];
}

// It tells a region from a piece of the index log, and ends what the slot held before.
Status SkeletonFlash::NoteFirstWrite(uint32_t slot, std::string_view bytes) {
  Slot now;
  if (const auto header = DecodeRegionHeader(bytes, slot, layout_.region_bytes())) {
    now.stamp = header->stamp;
    bytes.copy(now.header.data(), now.header.size());
  }
  if (fallocate(kept_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(layout_.SlotOffset(slot)), layout_.region_bytes()) != 0) {
    return ErrnoStatus(kSkeletonName, errno);
  }
  const MutexLock lock(mutex_);
  slots_[slot] = now;
  return {};
}

}  // namespace warmstone
