#include "cli/csv.h"

#include <random>
#include <string>
#include <vector>

#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using CsvTable = std::vector<std::vector<std::string>>;

Result<CsvTable> ReadCsvTable(std::string_view contents) {
  const ScratchDirectory scratch;
  WriteWholeFile(scratch / "file", contents);
  TextFile file = Unwrap(TextFile::Open(scratch / "file"));
  CsvSplitter splitter;
  CsvTable table;
  while (file.Next()) {
    if (const Status whole = CompleteCsvRecord(file, ","); !whole.ok()) return whole;
    const Result<CsvSplitter::Cells> cells = splitter.Split(file.line(), ',');
    if (!cells.ok()) return cells.status();
    table.emplace_back(cells->begin(), cells->end());
  }
  REQUIRE_OK(file.status());
  return table;
}

TEST_CASE("CSV is quoted as RFC 4180 says") {
  CHECK(Unwrap(ReadCsvTable("a,\"b,\"\"c\"\"\",\r\n\"1\r\n\r\n2\",\"\", x\"y\n;")) ==
        CsvTable{{"a", "b,\"c\"", ""}, {"1\r\n\r\n2", "", " x\"y"}, {";"}});
  CHECK_CONTAINS(ReadCsvTable("a\n\"b\nc\n").status().message(), "file:2: a quote is never closed");
  CHECK_CONTAINS(ReadCsvTable("\"a\"b\n").status().message(), "closing quote");
}

TEST_CASE("any cells read back, and none is written as a formula") {
  constexpr std::string_view kAlphabet = "\"',;\t\r\n =+-@a";
  std::mt19937_64 random(TestSeed());
  CsvTable table(3000, std::vector<std::string>(2));
  std::string text;
  for (std::vector<std::string>& row : table) {
    for (std::string& cell : row) {
      for (size_t left = random() % 5; left > 0; --left)
        cell += kAlphabet[random() % kAlphabet.size()];
      AppendCsvCell(EscapeFormula(cell), text);
      text += ',';
    }
    text.back() = '\n';
  }
  CsvTable read = Unwrap(ReadCsvTable(text));
  int formulas = 0;
  for (std::vector<std::string>& row : read) {
    for (std::string& cell : row) {
      if (cell.find_first_of("=+-@\t\r") == 0) ++formulas;
      cell = std::string(UnescapeFormula(cell));
    }
  }
  CHECK(formulas == 0);
  CHECK((read == table));
  CHECK(EscapeFormula(" =1") == "' =1");
  CHECK(EscapeFormula("'tis") == "'tis");
  CHECK(UnescapeFormula("'tis") == "'tis");
}

}  // namespace
}  // namespace warmstone
