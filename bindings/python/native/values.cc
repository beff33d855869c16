#include "bindings/python/native/values.h"

#include <exception>

namespace warmstone::python {
namespace {

nb::bytes Immutable(nb::handle object) {
  if (PyBytes_Check(object.ptr())) return nb::borrow<nb::bytes>(object);
  if (!PyObject_CheckBuffer(object.ptr())) {
    PyErr_Format(PyExc_TypeError, "keys and values are bytes, not %s%s",
                 Py_TYPE(object.ptr())->tp_name,
                 PyUnicode_Check(object.ptr()) ? ": call encode() on it" : "");
    throw nb::python_error();
  }
  PyObject* const copy = SleepingIfEnded([&] { return PyBytes_FromObject(object.ptr()); });
  if (copy == nullptr) throw nb::python_error();
  return nb::steal<nb::bytes>(copy);
}

const char* ExceptionFor(StatusCode code) {
  switch (code) {
    case StatusCode::kNotFound: return "NotFoundError";
    case StatusCode::kAlreadyExists: return "AlreadyExistsError";
    case StatusCode::kInvalidArgument: return "InvalidArgumentError";
    case StatusCode::kNotSupported: return "NotSupportedError";
    case StatusCode::kBusy: return "BusyError";
    case StatusCode::kClosed: return "ClosedError";
    case StatusCode::kCorruption: return "CorruptionError";
    case StatusCode::kNoSpace: return "NoSpaceError";
    case StatusCode::kTimedOut:
    case StatusCode::kIoError: return "DiskError";
    case StatusCode::kConflict: return "ConflictError";
    default: return "Error";
  }
}

void RaiseStatus(const std::exception_ptr& thrown, void* errors) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Status& status) {
    const std::string& text = status.message();  // It may quote a path that is not UTF-8.
    const auto message =
        nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
    if (!message.is_valid()) return;
    const nb::object type = nb::handle(static_cast<PyObject*>(errors))[ExceptionFor(status.code())];
    SleepingIfEnded([&] { PyErr_SetObject(type.ptr(), message.ptr()); });
  }
}

}  // namespace

Bytes::Bytes(nb::handle object) : owner_(Immutable(object)), view_(owner_.c_str(), owner_.size()) {}

int64_t AmountOf(nb::handle number) {
  int overflow = 0;
  const int64_t amount =
      SleepingIfEnded([&] { return PyLong_AsLongLongAndOverflow(number.ptr(), &overflow); });
  if (overflow != 0) throw Status(StatusCode::kInvalidArgument, "the amount needs over 64 bits");
  if (amount == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return amount;
}

std::string StringOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::bytes BytesOf(std::string_view text) { return nb::bytes(text.data(), text.size()); }

KeyRange RangeOf(const std::optional<nb::bytes>& start, const std::optional<nb::bytes>& stop) {
  KeyRange range;
  if (start) range.lower_bound = StringOf(*start);
  if (stop) range.upper_bound = StringOf(*stop);
  return range;
}

void TranslateStatuses() {
  // A copy, which is kept for good: the module is emptied while the interpreter ends.
  nb::object errors = nb::module_::import_("warmstone._errors").attr("__dict__").attr("copy")();
  nb::register_exception_translator(RaiseStatus, errors.release().ptr());
}

nb::object ValueOrNone(const Result<std::string>& value) {
  if (value.not_found()) return nb::none();
  Require(value.status());
  return BytesOf(*value);
}

}  // namespace warmstone::python
