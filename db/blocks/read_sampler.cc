#include "db/blocks/read_sampler.h"

#include <algorithm>

#include "db/blocks/table_file.h"
#include "util/hash.h"

namespace warmstone {

ReadSampler::~ReadSampler() {
  if (compacted_bytes_ == 0) return;
  sampler_->NoteCompacted(file_.layout()->column_family, compacted_bytes_);
}

void ReadSampler::Note(const FileRead& read, ReadPurpose purpose, ReadStream* scan) {
  const size_t size = read.out.size();
  if (IsUsersRead(read.offset, size, purpose)) {
    Sample(read.offset, size, /*padding_bytes=*/0, purpose, scan);
  }
}

void ReadSampler::NoteUncached(uint64_t offset, size_t size, ReadPurpose purpose) {
  if (!IsUsersRead(offset, size, purpose)) return;
  const ReadStream::File file = Uncached();
  ReadStream* scan = nullptr;
  if (offset < file.layout.data_bytes && purpose != ReadPurpose::kGet) {
    ReadStream& stream = ReadStream::ForRead(file, offset, size, /*maintenance=*/false);
    if (stream.IsScan(purpose)) scan = &stream;
  }
  Sample(offset, size, file.padding_bytes, purpose, scan);
}

void ReadSampler::NoteUncachedHint(uint64_t offset, size_t size) {
  if (sampler_ != nullptr && file_.layout() != nullptr && offset < file_.layout()->data_bytes) {
    ReadStream::ForHint(Uncached(), offset, size);
  }
}

ReadStream::File ReadSampler::Uncached() const {
  return {.serial = file_.serial(),
          .layout = *file_.layout(),
          .padding_bytes = file_.alignment() > 1 ? file_.alignment() : 0,
          .takes_all_hints = true};
}

bool ReadSampler::IsUsersRead(uint64_t offset, size_t size, ReadPurpose purpose) {
  const TableLayout* const layout = file_.layout();
  if (sampler_ == nullptr || layout == nullptr || purpose == ReadPurpose::kDatabaseOpen ||
      ThisThreadReads().caller.bypasses_flash) {
    return false;
  }
  if (purpose == ReadPurpose::kMaintenance) {
    compacted_bytes_.fetch_add(size, std::memory_order_relaxed);
    return false;
  }
  if (open_.load(std::memory_order_relaxed)) return true;
  if (offset < layout->data_offset || offset >= layout->data_bytes ||
      offset + size >= layout->file_bytes)
    return false;
  open_.store(true, std::memory_order_relaxed);
  return true;
}

void ReadSampler::Sample(uint64_t offset, size_t size, size_t padding_bytes, ReadPurpose purpose,
                         ReadStream* scan) {
  constexpr size_t kLeastBlockBytes = 256;
  const TableLayout& layout = *file_.layout();
  const uint64_t hash = layout.hash;
  if (scan == nullptr) {
    size_t bytes = size - std::min(size, padding_bytes);
    if (offset < layout.data_bytes) bytes = file_.compressibility().Shrunk(bytes);
    bytes = std::max(bytes, kLeastBlockBytes);
    // An older RocksDB gives no purpose, but a Store's cursor always shows its readahead.
    const bool for_cursor =
        purpose == ReadPurpose::kIteration || ThisThreadReads().readahead != nullptr;
    sampler_->NoteBlock(layout.column_family, Mix64(hash + Mix64(offset) + size), bytes,
                        for_cursor);
    return;
  }
  const uint64_t first = offset / kExtentBytes;
  const uint64_t last = (std::min(offset + size, layout.data_bytes) - 1) / kExtentBytes;
  const uint64_t seen = scan->ExchangeSampledExtent(scan->backward() ? first : last);
  for (uint64_t extent = first; extent <= last; ++extent) {
    if (extent == seen) continue;
    sampler_->NoteScanExtent(layout.column_family, Mix64(~hash + extent), kExtentBytes);
  }
}

}  // namespace warmstone
