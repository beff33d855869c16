#include "util/text.h"

#include <array>
#include <random>

#include "test/support/catch.h"
#include "test/support/seed.h"
#include "util/units.h"

namespace warmstone {
namespace {

using namespace std::string_view_literals;

TEST_CASE("Sizes are read in powers of 1,024, however they are spelled") {
  for (const char* text : {"64M", "64MB", "64MiB", "64Mi", "64 mb", " 64m\r\n", "67108864",
                           "67108864 B", "65536k", "0.0625G", ".0625g", "64.M", "064M"}) {
    CAPTURE(text);
    CHECK(Unwrap(ParseSize(text)) == 64U << 20);
  }
  CHECK(Unwrap(ParseSize("1.5G")) == 3U << 29);
  CHECK(Unwrap(ParseSize("0")) == 0);
  CHECK(Unwrap(ParseSize("0.999999999999999999999999999999K")) == 1023);
  CHECK(Unwrap(ParseSize("18446744073709551615")) == UINT64_MAX);
}

TEST_CASE("What is not a size is refused and named") {
  for (const char* text : {"", "M", ".", "-1", "-64M", "+1", "1.5", "1.2.3M", "1e6", "0x10", "64X",
                           "64MBs", "6 4M", "1,5G", "nan", "18446744073709551616", "16384P"}) {
    CAPTURE(text);
    const Status status = ParseSize(text).status();
    CHECK(status.code() == StatusCode::kInvalidArgument);
    CHECK_CONTAINS(status.message(), Quote(text));
  }
}

TEST_CASE("A formatted size is short, and reads back to within a percent") {
  CHECK(FormatSize(0) == "0 B");
  CHECK(FormatSize(1023) == "1023 B");
  CHECK(FormatSize(1536) == "1.5 KiB");
  CHECK(FormatSize(1075) == "1.05 KiB");
  CHECK(FormatSize((1 << 20) - 1) == "1 MiB");
  CHECK(FormatSize(UINT64_MAX) == "16 EiB");
  std::mt19937_64 random(TestSeed());
  for (int shift = 5; shift < 64; ++shift) {
    const uint64_t bytes = random() >> shift;
    const uint64_t read = Unwrap(ParseSize(FormatSize(bytes)));
    CHECK(std::max(read, bytes) - std::min(read, bytes) <= bytes / 100);
  }
}

TEST_CASE("Text is trimmed, split and read as numbers") {
  CHECK(std::string(Trim(" \ta b\r\n")) == "a b");
  CHECK(Trim("  ").empty());
  CHECK((Split("a,,b,", ',') == std::vector{"a"sv, ""sv, "b"sv, ""sv}));
  CHECK(Split("", ',').size() == 1);
  CHECK(ParseUnsigned("42").value_or(0) == 42);
  for (const char* text : {"", "-1", "+1", " 1", "1 ", "1x", "18446744073709551616"}) {
    CHECK_FALSE(ParseUnsigned(text).has_value());
  }
}

TEST_CASE("Escaped bytes cannot steer a terminal") {
  CHECK(EscapeForTerminal("plain é 石 🔥") == "plain é 石 🔥");
  CHECK(EscapeForTerminal("\x1b[2J\n\0\x7f\\"sv) == R"(\x1b[2J\x0a\x00\x7f\\)");
  CHECK(EscapeForTerminal("\xc2\x9b") == R"(\xc2\x9b)");                    // A control character.
  CHECK(EscapeForTerminal("\xe2\x80\xa8") == R"(\xe2\x80\xa8)");            // A line separator.
  CHECK(EscapeForTerminal("\xc1\x81") == R"(\xc1\x81)");                    // An overlong "A".
  CHECK(EscapeForTerminal("\xed\xa0\x80") == R"(\xed\xa0\x80)");            // A surrogate.
  CHECK(EscapeForTerminal("\xff\xe7z\xe7\x9f") == R"(\xff\xe7z\xe7\x9f)");  // Cut short.
}

TEST_CASE("An unknown word gets the nearest valid one") {
  constexpr std::array kWords = {"path"sv, "size"sv, "scans"sv, "write_budget"sv};
  const auto nearest = [&](std::string_view word) {
    return std::string(NearestWord(word, kWords));
  };
  CHECK(nearest("szie") == "size");
  CHECK(nearest("PATHS") == "path");
  CHECK(nearest("budget") == "write_budget");
  CHECK(nearest("write-budget") == "write_budget");
  CHECK(NearestWord("any", {}).empty());
  CHECK(UnknownWord("name", "scan\n", kWords).message() ==
        "unknown name 'scan\\x0a'; did you mean 'scans'? The choices are path, size, scans, "
        "write_budget");
}

}  // namespace
}  // namespace warmstone
