#include "bench/dss/tbl_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "bench/dss/row_format.h"
#include "bench/dss/tbl_fields.h"
#include "cli/console.h"
#include "cli/csv.h"
#include "cli/text_file.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr std::string_view kTblSeparators = "|\t;,";

struct TblLayout {
  std::string_view table;
  std::string_view columns;
  void (*read)(TblFields& in, std::string& key, std::string& value);
};

// Within braces, the calls are made in order.
constexpr std::array<TblLayout, 8> kTblLayouts = {{
    {Region::kTable, "r_regionkey r_name r_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(Region{in.Key(), in.Words(), in.LastText()}, key, value);
     }},
    {Nation::kTable, "n_nationkey n_name n_regionkey n_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(Nation{in.Key(), in.Words(), in.Integer(), in.LastText()}, key, value);
     }},
    {Supplier::kTable, "s_suppkey s_name s_address s_nationkey s_phone s_acctbal s_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(Supplier{in.Key(), in.Words(), in.Text(), in.Integer(), in.Words(), in.Decimal(),
                       in.LastText()},
              key, value);
     }},
    {Customer::kTable,
     "c_custkey c_name c_address c_nationkey c_phone c_acctbal c_mktsegment c_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(Customer{in.Key(), in.Words(), in.Text(), in.Integer(), in.Words(), in.Decimal(),
                       in.Words(), in.LastText()},
              key, value);
     }},
    {Part::kTable,
     "p_partkey p_name p_mfgr p_brand p_type p_size p_container p_retailprice p_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(Part{in.Key(), in.Words(), in.Words(), in.Words(), in.Words(), in.Integer(),
                   in.Words(), in.Decimal(), in.LastText()},
              key, value);
     }},
    {PartSupp::kTable, "ps_partkey ps_suppkey ps_availqty ps_supplycost ps_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(PartSupp{in.Key(), in.Key(), 0, in.Integer(), in.Decimal(), in.LastText()}, key,
              value);
     }},
    {Order::kTable,
     "o_orderkey o_custkey o_orderstatus o_totalprice o_orderdate o_orderpriority o_clerk "
     "o_shippriority o_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(Order{in.Key(), in.Integer(), in.Letter(), in.Decimal(), in.Day(), in.Words(),
                    in.Words(), in.Integer(), in.LastText()},
              key, value);
     }},
    {LineItem::kTable,
     "l_orderkey l_partkey l_suppkey l_linenumber l_quantity l_extendedprice l_discount l_tax "
     "l_returnflag l_linestatus l_shipdate l_commitdate l_receiptdate l_shipinstruct l_shipmode "
     "l_comment",
     [](TblFields& in, std::string& key, std::string& value) {
       Encode(LineItem{in.Key(), in.Integer(), in.Integer(), in.Key(), in.Decimal(), in.Decimal(),
                       in.Decimal(), in.Decimal(), in.Letter(), in.Letter(), in.Day(), in.Day(),
                       in.Day(), in.Words(), in.Words(), in.LastText()},
              key, value);
     }},
}};

// They are read more than once, so a pipe will not do.
Result<std::vector<std::string>> FindTblFiles(const std::string& directory,
                                              std::string_view table) {
  const std::string name = TblNameOf(table);
  std::map<uint64_t, std::string> chunks;  // The whole table is number 0.
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string found = entry->path().filename();
    const bool compressed = found.ends_with(".zst");
    if (compressed) found.resize(found.size() - 4);
    std::optional<uint64_t> number;
    if (found == name) number = 0;
    if (found.starts_with(name + ".")) number = ParseUnsigned(found.substr(name.size() + 1));
    if (!number || (compressed && chunks.contains(*number))) continue;
    std::error_code unreadable;
    if (!entry->is_regular_file(unreadable)) {
      return AboutFile(entry->path(), InvalidArgument("not a regular file"));
    }
    chunks[*number] = entry->path();
  }
  if (error) return ErrnoStatus(EscapeForTerminal(directory), error.value());
  if (chunks.contains(0)) return std::vector{chunks[0]};

  std::vector<std::string> paths;
  while (chunks.contains(paths.size() + 1)) paths.push_back(chunks[paths.size() + 1]);
  if (!paths.empty() && paths.size() == chunks.size()) return paths;
  const std::string chunk = chunks.empty() ? "" : "." + std::to_string(paths.size() + 1);
  return AboutFile(directory + "/" + name + chunk, {StatusCode::kNotFound, "no such file"});
}

bool IsBlankRow(std::string_view line) { return line.find_first_not_of("|\t;, \"") == line.npos; }

// Every row starts with a number, and what follows that is the file's separator.
std::optional<char> SeparatorOfRow(std::string_view line,
                                   const std::vector<std::string_view>& columns) {
  const size_t number = line.find_first_not_of(" \"");
  const size_t after = line.find_first_not_of("0123456789", number);
  const size_t next = line.find_first_not_of(" \".0", after);
  if (after != number && next != line.npos && kTblSeparators.find(line[next]) != line.npos) {
    return line[next];
  }
  // A row whose key is damaged must not pass for a header.
  const auto is_number = [](std::string_view field) { return ParseUnsigned(field).has_value(); };
  CsvSplitter splitter;
  for (const char separator : kTblSeparators) {
    const CsvSplitter::Cells cells = splitter.Split(line, separator).value_or({});
    if (cells.size() >= columns.size() && std::ranges::any_of(cells, is_number)) return separator;
  }
  return std::nullopt;
}

// A header is not needed, but one that names the columns in another order must not be passed over.
Status SkipTblHeading(const TextFile& file, const TblLayout& layout, int headings_before) {
  const std::string text = ToLowerAscii(file.line());
  std::vector<size_t> places;
  for (const std::string_view column : Split(layout.columns, ' ')) {
    if (const size_t place = text.find(column); place != text.npos) places.push_back(place);
  }
  if (headings_before == TextFile::kMostHeadings || !std::ranges::is_sorted(places)) {
    return file.Error("expected the columns " + std::string(layout.columns) + ", in that order");
  }
  if (places.empty()) {
    constexpr size_t kMostShownBytes = 60;
    const std::string shown = Quote(file.line().substr(0, kMostShownBytes));
    PrintDiagnostic("warning", file.Error("skipped as a heading: " + shown).message());
  }
  return {};
}

Status ReadTblFile(const std::string& path, const TblLayout& layout, RecordSink sink,
                   uint64_t& rows) {
  Result<TextFile> file = TextFile::Open(path);
  if (!file.ok()) return file.status();
  const std::vector<std::string_view> columns = Split(layout.columns, ' ');
  CsvSplitter splitter;
  TblFields fields(columns);
  std::optional<char> separator;
  size_t cells_before = 0;
  std::string key;
  std::string value;
  for (int headings = 0; file->Next();) {
    if (IsBlankRow(file->line())) continue;
    if (!separator) separator = SeparatorOfRow(file->line(), columns);
    if (!separator) {
      WARMSTONE_RETURN_IF_ERROR(SkipTblHeading(*file, layout, headings++));
      continue;
    }
    const uint64_t line = file->line_number();
    WARMSTONE_RETURN_IF_ERROR(CompleteCsvRecord(*file, {&*separator, 1}));
    const Result<CsvSplitter::Cells> cells = splitter.Split(file->line(), *separator);
    if (!cells.ok()) return file->Error(line, cells.status().message());
    fields.Start(*cells, *separator);
    layout.read(fields, key, value);
    if (!fields.problem().empty()) return file->Error(line, fields.problem());
    // dbgen puts a separator after the last field too.
    if (!file->has_line_end() && cells->size() < cells_before) {
      return file->Error(
          line,
          "the file is cut short within this row; if the row is whole, put a line end after it");
    }
    cells_before = cells->size();
    WARMSTONE_RETURN_IF_ERROR(sink(key, value));
    ++rows;
  }
  return file->status();
}

}  // namespace

std::string TblNameOf(std::string_view table) {
  return std::string(table.substr(table.find('_') + 1)) + ".tbl";
}

Result<uint64_t> BytesOfTblFiles(const std::string& directory) {
  uint64_t bytes = 0;
  for (const TblLayout& layout : kTblLayouts) {
    const Result<std::vector<std::string>> paths = FindTblFiles(directory, layout.table);
    if (!paths.ok()) return paths.status();
    for (const std::string& path : *paths) {
      std::error_code error;
      bytes += std::filesystem::file_size(path, error);
      if (error) return ErrnoStatus(EscapeForTerminal(path), error.value());
    }
  }
  return bytes;
}

Status ReadTblFiles(const std::string& directory, std::string_view table, RecordSink sink) {
  const Result<std::vector<std::string>> paths = FindTblFiles(directory, table);
  if (!paths.ok()) return paths.status();
  const TblLayout& layout = *std::ranges::find(kTblLayouts, table, &TblLayout::table);
  uint64_t rows = 0;
  for (const std::string& path : *paths) {
    WARMSTONE_RETURN_IF_ERROR(ReadTblFile(path, layout, sink, rows));
  }
  return rows > 0 ? Status() : AboutFile(paths->front(), InvalidArgument("it holds no rows"));
}

}  // namespace warmstone::tpch
