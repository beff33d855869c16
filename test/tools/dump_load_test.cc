#include <zstd.h>

#include <random>

#include "test/support/seed.h"
#include "test/tools/tool_rig.h"

namespace warmstone {
namespace {

using namespace std::string_literals;

// All that means something to one of the formats.
Words AwkwardPieces() {
  return {" ==> ",
          " ==>",
          "==> ",
          "\n",
          "\r",
          "\r\n",
          "\n\n",
          "\"",
          "\"\"",
          ",",
          ";",
          "\t",
          " ",
          "\\",
          "\0"s,
          "\x1b[2J",
          "\x7f",
          "\xff\xfe",
          "\xef\xbb\xbf",
          "\x1f\x8b",
          "\x28\xb5\x2f\xfd",
          "a\0b\0"s,
          "0x",
          "0x4A",
          "key",
          "value",
          "é€😀",
          "\xe2\x80\xa8",
          "\xc3",
          "{\"",
          "sep=",
          "Keys in range: 1"};
}

Rows AwkwardRows() {
  std::mt19937_64 random(TestSeed());
  const Words pieces = AwkwardPieces();
  const auto bytes = [&](size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>(random());
    return text;
  };
  const auto mixed = [&] {
    std::string text;
    for (size_t count = random() % 5; count > 0; --count) {
      text += random() % 4 == 0 ? bytes(random() % 9) : pieces[random() % pieces.size()];
    }
    return text;
  };
  Rows rows = {{"", ""},
               {"key", "value"},
               {bytes(kMaxKeyBytes), bytes(300 * kKiB)},
               {"text", std::string(200 * kKiB, '"')},
               {"lines", std::string(70 * kKiB, '\r') + std::string(70 * kKiB, '\n')}};
  for (const std::string& piece : pieces) rows.emplace(piece, piece);
  while (rows.size() < 2000) rows.emplace(mixed(), mixed());
  return rows;
}

bool HasLdb() {
  const bool found = RunProgram({"ldb", "--version"}).exit_status == 0;
  if (!found) WARN("skipped: there is no ldb on PATH");
  return found;
}

TEST_CASE_METHOD(ToolRig, "dump and load give back every byte") {
  const Rows rows = AwkwardRows();
  Fill(db, rows);
  for (const char* const pipeline : {
           "$w dump db --hex | $w load other --hex",
           "$w dump db --format=csv | $w load other",
           "$w dump db --format=csv --key_hex | $w load other --format=csv",
           "$w dump db rows.csv --hex && $w load other rows.csv",
           "$w dump db rows.jsonl && $w load other < rows.jsonl",
           "$w dump db --json --hex | $w load other --format=jsonl --hex",
       }) {
    CHECK(Shell(0, pipeline) == "Loaded 2000 rows.\n");
    CAPTURE(pipeline);
    CHECK((RowsIn(other) == rows));
    REQUIRE_OK(Store::Destroy(other));
  }
  const std::string json = ReadWholeFile(scratch / "rows.jsonl");
  CHECK_CONTAINS(json, "\n{\"key\":\"é€😀\",\"value\":\"é€😀\"}\n");
  CHECK_CONTAINS(json, "\n{\"key_hex\":\"0xC3\",\"value_hex\":\"0xC3\"}\n");
}

TEST_CASE_METHOD(ToolRig, "ldb's plain format gives back every byte, or names the flag that will") {
  const Words pieces = AwkwardPieces();
  std::vector<Rows> cases = {{{"", ""}}, {{R"({"key":"a)", R"(b","value":"c"})"}}};
  for (const std::string& piece : pieces) cases.push_back({{piece, "v"}});
  for (const char* const value : {"a\n", "a\r", "a\nb ==> c", " ==> "})
    cases.push_back({{"k", value}});
  Store source = Unwrap(Store::Open(db));
  Rows accepted;
  for (const Rows& row : cases) {
    const auto& [key, value] = *row.begin();
    CAPTURE(key, value);
    REQUIRE_OK(source.Put(key, value));
    const ProgramResult dumped = RunProgram({WARMSTONE_TOOL_PATH, "dump", db, file});
    REQUIRE_OK(source.Delete(key));
    if (dumped.exit_status == 0) {
      Tool(0, {"load", other, file, "--nohex"});
      accepted[key] = value;
    } else {
      CHECK_CONTAINS(dumped.err, "--hex");
    }
  }
  CHECK(RowsIn(other) == accepted);
  CHECK(accepted["k"] == " ==> ");
  CHECK(accepted.size() > cases.size() / 2);
}

TEST_CASE_METHOD(ToolRig, "stock ldb loads what dump writes, and dumps what load reads") {
  if (!HasLdb()) return;
  const bool hex = GENERATE(true, false);
  const Rows rows = hex ? AwkwardRows() : Rows{{"", ""}, {"a b", "c ==> d"}, {"é", "\xff\t\""}};
  const std::string flag = hex ? " --hex" : "";
  Fill(db, rows);
  const std::string ours = Shell(0, "$w dump db" + flag + " | tee rows");
  CHECK(Shell(0, "ldb --db=stock --create_if_missing load" + flag + " < rows").empty());
  CHECK((RowsIn(scratch / "stock") == rows));
  CHECK((Shell(0, "ldb --db=stock dump" + flag) == ours));
  Shell(0, "ldb --db=stock dump" + flag + " | $w load other" + flag);
  CHECK((RowsIn(other) == rows));
}

std::string Replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char byte : text) result += byte == from ? to : std::string_view(&byte, 1);
  return result;
}

Words SavedOtherwise(const std::string& clean) {
  std::string utf16 = "\xff\xfe";
  for (const char byte : Replaced(clean, '\n', "\r\n")) utf16 += {byte, '\0'};
  std::string packed(ZSTD_compressBound(clean.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), clean.data(), clean.size(), 1));
  return {"\xef\xbb\xbf" + Replaced(clean, '\n', "\r\n"), utf16, packed,
          "Fruit, in May\n\n" + Replaced(clean, '\n', "\n \n"),
          clean + clean.substr(0, clean.size() - 1)};
}

TEST_CASE_METHOD(ToolRig, "a file loads the same however it was saved") {
  const std::string csv = "key,value\na,1\nb,\"2 \"\"3\"\"\"\n";
  Words files = {Replaced(csv, ',', ";"), Replaced(csv, ',', "\t"),
                 "\"Value\",\"KEY\",\n1,a,\n,,\n2 \"3\",b,\n"};
  for (
      const std::string& clean :
      {csv, "a ==> 1\nb ==> 2 \"3\"\nKeys in range: 2\n"s,
       "{\"key\":\"a\",\"value\":\"1\"}\n{\"value\": \"2 \\\"3\\\"\", \"key_hex\": \"0x62\"}\n"s}) {
    for (const std::string& text : SavedOtherwise(clean)) files.push_back(text);
  }
  for (const std::string& text : files) {
    CAPTURE(text);
    WriteWholeFile(file, text);
    Tool(0, {"load", db, file});
    CHECK(RowsIn(db) == Rows{{"a", "1"}, {"b", "2 \"3\""}});
    REQUIRE_OK(Store::Destroy(db));
  }
}

TEST_CASE_METHOD(ToolRig, "CSV without the usual header is read as the user says") {
  WriteWholeFile(file, "Prices\nid;price\na;1,5\n");
  CHECK_CONTAINS(Shell(0, "$w load db rows --format=csv 2>&1"), "rows:2: this is not the header");
  CHECK(RowsIn(db) == Rows{{"id", "price"}, {"a", "1,5"}});
  Tool(0, {"load", other, file, "--format=csv", "--header"});
  CHECK(RowsIn(other) == Rows{{"a", "1,5"}});
}

TEST_CASE_METHOD(ToolRig, "a bad line is named, with the count of the rows before it") {
  struct Case {
    std::string text;
    Words flags;
    std::string complaint;
    size_t stored;
  };
  const std::vector<Case> cases = {
      {"a : 1\n", {}, ":1: expected 'KEY ==> VALUE'", 0},
      {"a ==> 1\n\nb\nc ==> 3\n", {}, ":3: expected 'KEY ==> VALUE'", 1},
      {"a ==> 1\nb ==> 2\nKeys in range: 1\n", {}, ":3: the dump had 1 row", 2},
      {"0x61 ==> 0x62\n", {}, ":1: this looks hexadecimal; give --hex", 0},
      {"0x61 ==> 0x62\n0x6 ==> 0x\n", {"--hex"}, ":2: expected 0x and pairs", 1},
      {"61 ==> 62\n", {"--hex"}, ":1: expected 0x and pairs", 0},
      {std::string(kMaxKeyBytes + 1, 'k') + " ==> v", {}, ":1: a key is limited to 64 KiB", 0},
      {"key,value\na,\"1\r\n\r\n\"\nb,2,3\n", {}, ":5: more than two columns", 1},
      {"key,value\na,\"1\nb,2\n", {}, ":2: a quote is never closed", 0},
      {"key,value\n\"a\"b,1\n", {}, ":2: a quoted field must end", 0},
      {"key,value\na\n", {}, ":2: only one column", 0},
      {"a;1,5\n", {"--format=csv"}, ":1: more than one of comma", 0},
      {R"({"key":"a","value":1})", {}, ":1: \"value\" must be a string", 0},
      {R"({"key":"a","value":"1","ttl":"2"})", {}, ":1: the object holds more", 0},
      {"{\"key\":\"a\",\"val\n{\"key\":\"b\",\"value\":\"2\"}", {}, ":1: expected one JSON", 0},
      {"{\"key\":\"a\",\"value\":\"1\"}\n{\"key\":\"b\"}", {}, ":2: the object has no", 1},
  };
  for (const Case& bad : cases) {
    WriteWholeFile(file, bad.text);
    const std::string error = Tool(1, {"load", db, file}, bad.flags);
    CHECK_CONTAINS(error, file + bad.complaint);
    CHECK_CONTAINS(error, "(" + std::to_string(bad.stored) + " row");
    REQUIRE(std::filesystem::exists(db) == (bad.stored > 0));
    if (bad.stored > 0) CHECK(RowsIn(db).size() == bad.stored);
    REQUIRE_OK(Store::Destroy(db));
  }
}

TEST_CASE_METHOD(ToolRig, "a dump that was cut short loads with a warning") {
  Fill(db, {{"a", "first"}, {"b", "second"}});
  CHECK(Shell(0, "$w dump db --hex | tee rows | $w load other --hex 2>&1").find("cut short") ==
        std::string::npos);
  const std::string said = Shell(0, "head -n 2 rows | head -c -5 | $w load other --hex 2>&1");
  CHECK_CONTAINS(said, "standard input:2: ");
  CHECK_CONTAINS(said, "cut short");
}

TEST_CASE_METHOD(ToolRig, "no output replaces a file of the store") {
  Fill(db, {{"a", "1"}});
  Tool(0, {"tables", "move", db, "default", scratch / "placed"});
  Shell(0, "ln -s db/CURRENT link");
  const Rows files = FilesOf(db);
  for (const char* const path :
       {"db/CURRENT", "link", "db/../db/WARMSTONE", "db/999999.log", "$(ls db/*.sst)"}) {
    CHECK_CONTAINS(Shell(2, "$w dump db "s + path), "own files");
    CHECK_CONTAINS(Shell(2, "$w report db --html="s + path), "own files");
  }
  CHECK((FilesOf(db) == files));
  Shell(0, "$w dump db db/rows.txt && $w dump db CURRENT");
}

TEST_CASE_METHOD(ToolRig, "what is said to a closed stream lands in no file") {
  Shell(0, "$w put db a 1 --flash_path=flash --flash_size=4M <&- >&- 2>&-");
  Shell(0, "$w put other a 1 2>&-");
  CHECK(Shell(0, "! grep -rl 'made a new store' .").empty());
  CHECK_CONTAINS(Shell(1, "$w get db a >&-"), "standard output");
  CHECK_CONTAINS(Shell(1, "$w put db a <&-"), "standard input");
  CHECK(RowsIn(db) == Rows{{"a", "1"}});
}

TEST_CASE_METHOD(ToolRig, "a dump that cannot be written fails, and spares the old file") {
  Fill(db, AwkwardRows());
  CHECK(Shell(1, "$w dump db --hex | head -c 1 > /dev/null").empty());
  CHECK(Shell(1, "$w dump db --hex > /dev/full") ==
        "warmstone: error: standard output: No space left on device\n");
  CHECK_CONTAINS(Shell(1, "$w get db key > /dev/full"), "No space left");
  WriteWholeFile(file, "yesterday's");
  CHECK_CONTAINS(Shell(1, "ulimit -f 100; $w dump db rows --hex"), "rows: File too large");
  CHECK_CONTAINS(Tool(1, {"dump", db, file}), "--hex");
  CHECK(FilesOf(scratch.path()) == Rows{{"rows", "yesterday's"}});
}

}  // namespace
}  // namespace warmstone
