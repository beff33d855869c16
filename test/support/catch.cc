#include "test/support/catch.h"

namespace warmstone {

std::string Excerpt(std::string_view text, std::string_view part) {
  return std::string(text.find(part) == std::string_view::npos ? text : part);
}

}  // namespace warmstone
