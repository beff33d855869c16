#include "cli/text_file.h"

#include <zstd.h>

#include <random>
#include <string>
#include <vector>

#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using Lines = std::vector<std::string>;

// Each line as "NUMBER:TEXT", and then any error without its directory.
Lines Read(std::string_view contents, size_t longest = TextFile::kDefaultLongestLineBytes) {
  const ScratchDirectory scratch;
  WriteWholeFile(scratch / "file", contents);
  Result<TextFile> file = TextFile::Open(scratch / "file", longest);
  Lines lines;
  while (file.ok() && file->Next()) {
    lines.push_back(std::to_string(file->line_number()) + ":" + std::string(file->line()));
  }
  const Status status = file.ok() ? file->status() : file.status();
  if (!status.ok()) lines.push_back(status.message().substr(scratch.path().size() + 1));
  return lines;
}

std::string Zstd(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

std::string Utf16(std::u16string_view text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes.push_back(static_cast<char>(big_endian ? unit >> 8 : unit));
    bytes.push_back(static_cast<char>(big_endian ? unit : unit >> 8));
  }
  return bytes;
}

TEST_CASE("a text file reads the same however it was saved") {
  const std::string clean = "one\n\ntwo é€😀\n";
  const std::vector<std::string> variants = {
      clean,
      "one\n\ntwo é€😀",
      "one\r\n\r\ntwo é€😀\r\n\r\n",
      "one\r\rtwo é€😀\r",
      "\xef\xbb\xbf" + clean,
      Utf16(u"\ufeffone\r\n\r\ntwo é€😀\r\n"),
      Utf16(u"\ufeffone\n\ntwo é€😀", true),
      Zstd(clean),
      Zstd("one\n\nt") + Zstd("") + Zstd("wo é€😀"),
      Zstd(Utf16(u"\ufeffone\n\ntwo é€😀")),
  };
  for (const std::string& contents : variants) CHECK(Read(contents) == Lines{"1:one", "3:two é€😀"});
}

TEST_CASE("a byte-order mark counts only at the start of a file") {
  const std::string mark = "\xef\xbb\xbf";
  const Lines expected = {"1:" + mark + "a", "2:" + mark, "3:" + mark + "b"};
  CHECK(Read(mark + mark + "a\n" + mark + "\n" + mark + "b") == expected);
  CHECK(Read(Utf16(u"\ufeff\ufeffa\n\ufeff\n\ufeffb")) == expected);
  CHECK(Read(Utf16(u"ab")) == Lines{"1:" + Utf16(u"ab")});
}

TEST_CASE("an empty or tiny text file") {
  CHECK(Read("").empty());
  CHECK(Read("\r\n\n").empty());
  CHECK(Read("\xff\xfe").empty());
  CHECK(Read("7") == Lines{"1:7"});
}

TEST_CASE("lines and characters may straddle the reader's buffers") {
  std::mt19937_64 random(TestSeed());
  std::string narrow;
  std::u16string wide = u"\ufeff";
  Lines expected;
  for (int number = 1; number <= 60'000; ++number) {
    const size_t length = number == 777 ? 200'000 : random() % 3;
    const std::string line = std::string(length, 'x') + "😀";
    narrow += line + "\r\n";
    wide += std::u16string(length, u'x') + u"😀\r\n";
    expected.push_back(std::to_string(number) + ":" + line);
  }
  for (const std::string& contents : {narrow, Zstd(narrow), Utf16(wide)}) {
    CHECK((Read(contents) == expected));
  }
}

TEST_CASE("a bad text file is an error with its name and line") {
  CHECK(Read("short\nfar too long\n", 8) ==
        Lines{"1:short", "file:2: the line is longer than 8 bytes"});
  CHECK(Read(Utf16(u"\ufeffa\nb\n") + "c") == Lines{"1:a", "2:b", "file:3: malformed UTF-16"});
  CHECK(Read(Utf16(u"\ufeffa\nb\xdc00\n")) == Lines{"1:a", "file:2: malformed UTF-16"});
  CHECK_CONTAINS(Read("\x1f\x8b\x08\x01").at(0), "gzip");

  const std::string packed = Zstd("1\n2\n3\n");
  CHECK_CONTAINS(Read(packed.substr(0, packed.size() - 1)).back(), "cut short");
  CHECK_CONTAINS(Read(packed + "trailing rubbish").back(), "file:4: cannot decompress");

  const ScratchDirectory scratch;
  CHECK(TextFile::Open(scratch / "absent").status().not_found());
  CHECK_CONTAINS(TextFile::Open(scratch.path()).status().message(), "Is a directory");
}

}  // namespace
}  // namespace warmstone
