#include "bindings/python/native/scan.h"

#include <algorithm>

#include "bindings/python/native/values.h"

namespace warmstone::python {

std::optional<Scan::Row> Scan::Take() {
  if (taken_rows_ == sizes_.size()) return std::nullopt;
  const auto [key_bytes, value_bytes] = sizes_[taken_rows_++];
  const std::string_view rest = std::string_view(bytes_).substr(taken_bytes_);
  taken_bytes_ += key_bytes + value_bytes;
  return Row{rest.substr(0, key_bytes), rest.substr(key_bytes, value_bytes)};
}

bool Scan::ReadMore() {
  constexpr size_t kEnoughBytes = 256 * kKiB;
  if (taken_rows_ < sizes_.size()) return true;  // Another thread was first.
  bytes_.clear();
  sizes_.clear();
  taken_rows_ = taken_bytes_ = 0;
  while (sizes_.size() < rows_at_once_ && bytes_.size() < kEnoughBytes) {
    Move();
    const std::string_view key = cursor_.key();
    const std::string_view value = plan_.needs_values ? cursor_.value() : "";
    if (!cursor_.valid()) break;  // Only now, since another thread may close the store at any time.
    bytes_.append(key).append(value);
    sizes_.emplace_back(key.size(), value.size());
  }
  rows_at_once_ = std::min(2 * rows_at_once_, plan_.most_rows_at_once);
  if (sizes_.empty()) Require(cursor_.status());
  return !sizes_.empty();
}

void Scan::Seek(std::string_view key) {
  first_key_ = key;
  has_begun_ = false;
  rows_at_once_ = 1;
  taken_rows_ = sizes_.size();
}

void Scan::Move() {
  if (std::exchange(has_begun_, true)) {
    plan_.reverse ? cursor_.Prev() : cursor_.Next();
  } else if (first_key_) {
    plan_.reverse ? cursor_.SeekForPrev(*first_key_) : cursor_.Seek(*first_key_);
  } else {
    plan_.reverse ? cursor_.SeekToLast() : cursor_.SeekToFirst();
  }
}

}  // namespace warmstone::python
