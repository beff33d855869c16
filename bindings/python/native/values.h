// Keys, values and failures, on their way between Python and the store.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "bindings/python/native/gil.h"
#include "warmstone/operations.h"
#include "warmstone/status.h"

namespace warmstone::python {

// A key or a value that stays as it is without the GIL: `bytes` are borrowed, and other buffers
// copied. Throws a TypeError for anything else.
class Bytes {
 public:
  explicit Bytes(nb::handle object);
  operator std::string_view() const { return view_; }

 private:
  nb::bytes owner_;
  std::string_view view_;
};

// Marks an argument as one that may be None, so that Bytes is the one to refuse it.
inline constexpr auto kAny = nb::arg().none();

// Throws a TypeError or a Status.
int64_t AmountOf(nb::handle number);
std::string StringOf(const nb::bytes& bytes);
nb::bytes BytesOf(std::string_view text);
KeyRange RangeOf(const std::optional<nb::bytes>& start, const std::optional<nb::bytes>& stop);

// Has a Status that is thrown become one of the exceptions in warmstone._errors.
void TranslateStatuses();

inline void Require(const Status& status) {
  if (!status.ok()) throw Status(status);
}

template <typename T>
T Require(Result<T> result) {
  Require(result.status());
  return *std::move(result);
}

// None for an absent key.
nb::object ValueOrNone(const Result<std::string>& value);

}  // namespace warmstone::python
