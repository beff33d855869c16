#include "warmstone/status.h"

#include <string_view>

namespace warmstone {
namespace {

std::string_view Name(StatusCode code) {
  switch (code) {
    case StatusCode::kOk: return "OK";
    case StatusCode::kNotFound: return "Not found";
    case StatusCode::kAlreadyExists: return "Already exists";
    case StatusCode::kInvalidArgument: return "Invalid argument";
    case StatusCode::kNotSupported: return "Not supported";
    case StatusCode::kBusy: return "Busy";
    case StatusCode::kClosed: return "Closed";
    case StatusCode::kCorruption: return "Corruption";
    case StatusCode::kNoSpace: return "No space";
    case StatusCode::kTimedOut: return "Timed out";
    case StatusCode::kIoError: return "I/O error";
    case StatusCode::kCancelled: return "Cancelled";
    case StatusCode::kConflict: return "Conflict";
  }
  return "Unknown error";
}

}  // namespace

std::string Status::ToString() const {
  std::string text(Name(code_));
  if (!message_.empty()) text.append(": ").append(message_);
  return text;
}

}  // namespace warmstone
