#include <zstd.h>

#include <algorithm>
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
          "=",
          "-1",
          "'",
          "key_hex",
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
          "Fruit, in May\n\n" + Replaced(clean, '\n', "\n \n"), clean.substr(0, clean.size() - 1)};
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
  WriteWholeFile(file, "Prices,\n,\nid,price\na,2\n");
  Tool(0, {"load", other, file, "--format=csv", "--header"});
  CHECK(RowsIn(other) == Rows{{"a", "2"}});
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
      {"a ==> 1\nb ==> 2", {}, ":2: the file ends within this line", 1},
      {std::string(kMaxKeyBytes + 1, 'k') + " ==> v\n", {}, ":1: a key is limited to 64 KiB", 0},
      {"key,value\na,\"1\r\n\r\n\"\nb,2,3\n", {}, ":5: more than two columns", 1},
      {"key,value\na,\"1\nb,2\n", {}, ":2: a quote is never closed", 0},
      {"key,value\n\"a\"b,1\n", {}, ":2: a quoted field must end", 0},
      {"a,1\nb,2\nkey,value\nc,3\n", {"--format=csv"}, ":1: this could be a row, or a title", 0},
      {"Prices\na;1,5;\nkey;value\nc;3\n", {"--format=csv"}, ":2: this could be a row", 0},
      {"key,value\na\n", {}, ":2: only one column", 0},
      {"a;1,5\n", {"--format=csv"}, ":1: more than one of comma", 0},
      {"k\0,\0v\0\n\0"s, {"--format=csv"}, ":1: the first row holds NUL bytes", 0},
      {R"({"key":"a","key":"b","value":"1"})", {}, ":1: the object holds more", 0},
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

TEST_CASE_METHOD(ToolRig, "CSV from elsewhere loads byte for byte") {
  const std::string mark = "\xef\xbb\xbf";
  WriteWholeFile(file, mark + "key,value\r\na,1\r\n;,;\r\n" + mark + "a,2\r\n , \r\n\t,\r\n" +
                           "#N/A,'=1\r\n'-,=1\r\nkey,value\r\nkey_hex,value_hex\r\n,,\r\nz,25");
  const std::string said = Shell(0, "$w load db rows 2>&1");
  CHECK(RowsIn(db) == Rows{{"a", "1"},
                           {";", ";"},
                           {mark + "a", "2"},
                           {" ", " "},
                           {"\t", ""},
                           {"#N/A", "'=1"},
                           {"'-", "=1"},
                           {"key", "value"},
                           {"key_hex", "value_hex"},
                           {"z", "25"}});
  CHECK_CONTAINS(said, "rows:9: this repeats the header");
  CHECK_CONTAINS(said, "rows:11: skipped 1 row of bare separators");
  CHECK_CONTAINS(said, "rows:12: the last row has no line end");

  WriteWholeFile(file, " \t \n;\t,\nb\t2\n");
  Tool(0, {"load", other, file, "--format=csv", "--noheader"});
  CHECK(RowsIn(other) == Rows{{" ", " "}, {";", ","}, {"b", "2"}});
}

TEST_CASE_METHOD(ToolRig, "CSV keeps formulas as text, and its header says when it has to") {
  const Rows rows = {{"'a", "1"}, {"=k", "+1"}, {"b", "'=1"}, {"c", "\t-"}, {"d", "@x"}};
  Fill(db, rows);
  const std::string plain = "key,\"value\"\n'a,1\n";
  const std::string escaped =
      "key_escaped,value_escaped\n'a,1\n'=k,'+1\nb,''=1\nc,\"'\t-\"\nd,'@x\n";
  const auto csv = [&](const char* command, const Words& flags) {
    return Tool(0, {command, db, "--format=csv"}, flags);
  };
  CHECK(csv("dump", {"--limit=1"}) == plain);
  CHECK(csv("dump", {}) == escaped);
  CHECK(csv("scan", {"--reverse", "--limit=1"}) == "key_escaped,value_escaped\nd,'@x\n");
  CHECK(csv("scan", {"--keys_only", "--to=b"}) == "key_escaped\n'a\n'=k\n");
  CHECK(csv("dump", {"--key_hex", "--from=0x64"}) == "key_hex,value_escaped\n0x64,'@x\n");
  WriteWholeFile(file, plain + escaped + csv("dump", {"--hex"}));
  CHECK(Tool(0, {"load", other, file}) == "Loaded 11 rows.\n");
  CHECK(RowsIn(other) == rows);
}

TEST_CASE_METHOD(ToolRig, "a dump that is cut at any byte stores no part of a row") {
  struct Case {
    std::string format;
    std::string last_value;
    std::string hex_flag = "--nohex";
  };
  const Case dump = GENERATE(Case{"ldb", "25"}, Case{"ldb", "2", "--hex"}, Case{"csv", "\"\n2"},
                             Case{"csv", "-25"}, Case{"jsonl", "}"});
  const Rows rows = {{"a", "10"}, {"b", dump.last_value}};
  Fill(db, rows);
  const Words flags = {"--format=" + dump.format, dump.hex_flag};
  const std::string whole = Tool(0, {"dump", db}, flags);
  for (size_t size = 1; size < whole.size(); ++size) {
    const std::string cut = whole.substr(0, size);
    WriteWholeFile(file, cut);
    const ProgramResult result =
        RunProgram({WARMSTONE_TOOL_PATH, "load", other, file, flags[0], flags[1]});
    CAPTURE(cut, result.err);
    const Rows stored = std::filesystem::exists(other) ? RowsIn(other) : Rows();
    CHECK(std::ranges::includes(rows, stored));
    if (cut.ends_with('\n') || whole[size] == '\n') {  // It may be a whole file of fewer rows.
      if (dump.format == "ldb" && size + 1 < whole.size()) CHECK_CONTAINS(result.err, "cut short");
    } else {
      CHECK(result.exit_status == 1);
    }
    std::filesystem::remove_all(other);
  }
}

TEST_CASE_METHOD(ToolRig, "a dump that fails between two rows does not load as if it were whole") {
  Rows rows;
  for (int i = 0; i < 3000; ++i) rows[std::to_string(i)] = std::string(500, 'v');
  Fill(db, rows);
  for (const auto& entry : std::filesystem::directory_iterator(db)) {
    if (entry.path().extension() != ".sst") continue;
    std::string bytes = ReadWholeFile(entry.path());
    bytes[bytes.size() / 2] ^= 1;
    WriteWholeFile(entry.path(), bytes);
  }
  for (const std::string flags : {"--format=csv --hex", "--format=jsonl"}) {
    Shell(1, "$w dump db " + flags + " > rows");
    CHECK_CONTAINS(Tool(1, {"load", other, file}), "cut short");
  }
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
