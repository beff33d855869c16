#include "bindings/python/native/scan.h"

#include <utility>

#include "bindings/python/native/values.h"

namespace warmstone::python {

nb::object Scan::Piece::ToList() const {
  nb::list list = SleepingIfEnded([] { return nb::list(); });  // That may collect garbage.
  size_t begin = 0;
  for (const size_t end : ends) {
    list.append(BytesOf(std::string_view(bytes).substr(begin, end - begin)));
    begin = end;
  }
  return list;
}

Scan::Piece Scan::Take(size_t most_rows) {
  constexpr size_t kPieceBytes = 256 * kKiB;
  Piece piece;
  const auto append = [&piece](std::string_view part) {
    piece.ends.push_back(piece.bytes.append(part).size());
  };
  for (size_t rows = 0; rows < most_rows && piece.bytes.size() < kPieceBytes; ++rows) {
    Move();
    const std::string_view key = plan_.keys ? cursor_.key() : "";
    const std::string_view value = plan_.values ? cursor_.value() : "";
    if (!cursor_.valid()) break;  // Only now, since another thread may close the store at any time.
    if (plan_.keys) append(key);
    if (plan_.values) append(value);
  }
  if (piece.ends.empty()) Require(cursor_.status());
  return piece;
}

void Scan::Move() {
  if (std::exchange(has_begun_, true)) {
    plan_.reverse ? cursor_.Prev() : cursor_.Next();
  } else {
    plan_.reverse ? cursor_.SeekToLast() : cursor_.SeekToFirst();
  }
}

}  // namespace warmstone::python
