// Reads the files that dbgen writes.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "bench/dss/loader.h"
#include "bench/dss/row_format.h"
#include "cli/console.h"
#include "cli/csv.h"
#include "cli/text_file.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr std::string_view kTblSeparators = "|\t;,";
constexpr size_t kMostWholeDigits = 15;
constexpr int64_t kLargestKey = 999'999'999'999'999;

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

// Takes up to `most` digits off the front, and returns how many.
size_t TakeDigits(std::string_view& text, size_t most, int64_t& number) {
  size_t count = 0;
  for (; count < most && count < text.size() && IsDigit(text[count]); ++count) {
    number = number * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count;
}

// Three digits after a point or a comma might be thousands, so they are no number.
std::optional<Hundredths> ParseHundredths(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int64_t number = 0;
  const size_t whole_digits = TakeDigits(text, kMostWholeDigits, number);
  size_t places = 0;
  if (text.starts_with('.') || text.starts_with(',')) {
    text.remove_prefix(1);
    places = TakeDigits(text, 2, number);
  }
  if (!text.empty() || whole_digits + places == 0) return std::nullopt;
  for (; places < 2; ++places) number *= 10;
  return negative ? -number : number;
}

std::optional<Date> ParseDate(std::string_view text) {
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
  const auto take_next = [&text](int64_t& number) {
    if (!text.starts_with('-') && !text.starts_with('/')) return false;
    text.remove_prefix(1);
    return TakeDigits(text, 2, number) > 0;
  };
  if (TakeDigits(text, 4, year) != 4 || !take_next(month) || !take_next(day)) return std::nullopt;
  if (!text.empty() && text != " 00:00:00" && text != "T00:00:00") return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day)));
  if (!date.ok()) return std::nullopt;
  return Date{static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count())};
}

// Most fields have no padding, and this is quicker about those.
std::string_view Unpadded(std::string_view field) {
  return !field.empty() && field.front() > ' ' && field.back() > ' ' ? field : Trim(field);
}

// Takes the columns of a row off one line of a .tbl file, in turn. After the first problem it gives
// empty values, so a reader checks once, at the end. One thread at a time.
class TblFields {
 public:
  // `columns` names the table's, for messages.
  explicit TblFields(std::vector<std::string_view> columns) : columns_(std::move(columns)) {}

  // `cells`, which `separator` parted, must last for as long as text from them is used.
  void Start(std::span<const std::string_view> cells, char separator) {
    cells_ = cells;
    separator_ = separator;
    taken_ = 0;
    problem_.clear();
  }

  // A whole number, which may be larger than Integer()'s.
  int64_t Key() { return Number(100, kLargestKey); }
  int64_t Integer() { return Number(100, kLargestNumber); }
  Hundredths Decimal() { return Number(1, kLargestNumber); }

  Date Day() {
    const std::string_view field = Unpadded(Take());
    const std::optional<Date> date = ParseDate(field);
    if (!date) Reject(field, "is not a date such as 1995-03-28");
    return date.value_or(Date());
  }

  char Letter() {
    const std::string_view field = Unpadded(Take());
    if (field.size() == 1) return field[0];
    Reject(field, "is not one letter");
    return 0;
  }

  // As it is, since dbgen's may begin or end with a space.
  std::string_view Text() {
    const std::string_view field = Take();
    if (field.size() > kLongestTextBytes) Reject(field, "is longer than 255 bytes");
    return field;
  }

  // Without padding.
  std::string_view Words() { return Unpadded(Text()); }
  // The last column, with or without a separator after it.
  std::string_view LastText() {
    const std::string_view field = Text();
    const auto is_blank = [](std::string_view cell) { return Trim(cell).empty(); };
    if (problem_.empty() && !std::ranges::all_of(cells_.subspan(taken_), is_blank)) {
      problem_ =
          fmt::format("there are more than {} fields; put text that holds {} in double quotes",
                      columns_.size(), Quote({&separator_, 1}));
    }
    return field;
  }

  // The row that the columns have made.
  void Keep(const auto& row) { Encode(row, key_, value_); }
  Status GiveRowTo(RecordSink sink) const { return sink({key_, value_}); }
  // Empty if there is none.
  const std::string& problem() const { return problem_; }

 private:
  std::string_view Take() {
    if (!problem_.empty()) return {};
    if (taken_ == cells_.size()) {
      problem_ = fmt::format("the line ends before {}, after {} of {} fields", columns_[taken_],
                             taken_, columns_.size());
      return {};
    }
    return cells_[taken_++];
  }

  int64_t Number(int64_t unit, int64_t largest) {
    const std::string_view field = Unpadded(Take());
    const std::optional<Hundredths> hundredths = ParseHundredths(field);
    if (!hundredths || *hundredths % unit != 0) {
      Reject(field, unit == 1 ? "is not a decimal such as 1234.56" : "is not a whole number");
      return 0;
    }
    const int64_t number = *hundredths / unit;
    if (std::abs(number) > largest) Reject(field, "is too large");
    return number;
  }

  void Reject(std::string_view field, std::string_view why) {
    constexpr size_t kMostShownBytes = 40;
    if (!problem_.empty()) return;
    problem_ =
        fmt::format("{}: {}{} {}", columns_[taken_ - 1], Quote(field.substr(0, kMostShownBytes)),
                    field.size() > kMostShownBytes ? "..." : "", why);
  }

  const std::vector<std::string_view> columns_;
  std::span<const std::string_view> cells_;
  char separator_ = '|';
  size_t taken_ = 0;
  std::string problem_;
  std::string key_;
  std::string value_;
};

struct TblLayout {
  std::string_view table;
  std::string_view columns;
  void (*read)(TblFields& in);
};

// Within braces, the calls are made in order.
constexpr std::array<TblLayout, 8> kTblLayouts = {{
    {Region::kTable.name, "r_regionkey r_name r_comment",
     [](TblFields& in) {
       in.Keep(Region{in.Key(), in.Words(), in.LastText()});
     }},
    {Nation::kTable.name, "n_nationkey n_name n_regionkey n_comment",
     [](TblFields& in) {
       in.Keep(Nation{in.Key(), in.Words(), in.Integer(), in.LastText()});
     }},
    {Supplier::kTable.name, "s_suppkey s_name s_address s_nationkey s_phone s_acctbal s_comment",
     [](TblFields& in) {
       in.Keep(Supplier{in.Key(), in.Words(), in.Text(), in.Integer(), in.Words(), in.Decimal(),
                        in.LastText()});
     }},
    {Customer::kTable.name,
     "c_custkey c_name c_address c_nationkey c_phone c_acctbal c_mktsegment c_comment",
     [](TblFields& in) {
       in.Keep(Customer{in.Key(), in.Words(), in.Text(), in.Integer(), in.Words(), in.Decimal(),
                        in.Words(), in.LastText()});
     }},
    {Part::kTable.name,
     "p_partkey p_name p_mfgr p_brand p_type p_size p_container p_retailprice p_comment",
     [](TblFields& in) {
       in.Keep(Part{in.Key(), in.Words(), in.Words(), in.Words(), in.Words(), in.Integer(),
                    in.Words(), in.Decimal(), in.LastText()});
     }},
    {PartSupp::kTable.name, "ps_partkey ps_suppkey ps_availqty ps_supplycost ps_comment",
     [](TblFields& in) {
       in.Keep(PartSupp{in.Key(), in.Key(), 0, in.Integer(), in.Decimal(), in.LastText()});
     }},
    {Order::kTable.name,
     "o_orderkey o_custkey o_orderstatus o_totalprice o_orderdate o_orderpriority o_clerk "
     "o_shippriority o_comment",
     [](TblFields& in) {
       in.Keep(Order{in.Key(), in.Integer(), in.Letter(), in.Decimal(), in.Day(), in.Words(),
                     in.Words(), in.Integer(), in.LastText()});
     }},
    {LineItem::kTable.name,
     "l_orderkey l_partkey l_suppkey l_linenumber l_quantity l_extendedprice l_discount l_tax "
     "l_returnflag l_linestatus l_shipdate l_commitdate l_receiptdate l_shipinstruct l_shipmode "
     "l_comment",
     [](TblFields& in) {
       const auto [order, part, supplier] = std::array{in.Key(), in.Integer(), in.Integer()};
       in.Keep(LineItem{order, in.Key(), part, supplier, in.Decimal(), in.Decimal(), in.Decimal(),
                        in.Decimal(), in.Letter(), in.Letter(), in.Day(), in.Day(), in.Day(),
                        in.Words(), in.Words(), in.LastText()});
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
  WARMSTONE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(path));
  const std::vector<std::string_view> columns = Split(layout.columns, ' ');
  CsvSplitter splitter;
  TblFields fields(columns);
  std::optional<char> separator;
  size_t cells_before = 0;
  for (int headings = 0; file.Next();) {
    if (IsBlankRow(file.line())) continue;
    if (!separator) separator = SeparatorOfRow(file.line(), columns);
    if (!separator) {
      WARMSTONE_RETURN_IF_ERROR(SkipTblHeading(file, layout, headings++));
      continue;
    }
    const uint64_t line = file.line_number();
    WARMSTONE_RETURN_IF_ERROR(CompleteCsvRecord(file, {&*separator, 1}));
    const Result<CsvSplitter::Cells> cells = splitter.Split(file.line(), *separator);
    if (!cells.ok()) return file.Error(line, cells.status().message());
    fields.Start(*cells, *separator);
    layout.read(fields);
    if (!fields.problem().empty()) return file.Error(line, fields.problem());
    // dbgen puts a separator after the last field too.
    if (!file.has_line_end() && cells->size() < cells_before) {
      return file.Error(
          line,
          "the file is cut short within this row; if the row is whole, put a line end after it");
    }
    cells_before = cells->size();
    WARMSTONE_RETURN_IF_ERROR(fields.GiveRowTo(sink));
    ++rows;
  }
  return file.status();
}

}  // namespace

std::string TblNameOf(std::string_view table) {
  return std::string(table.substr(table.find('_') + 1)) + ".tbl";
}

Result<uint64_t> BytesOfTblFiles(const std::string& directory) {
  uint64_t bytes = 0;
  for (const TblLayout& layout : kTblLayouts) {
    WARMSTONE_ASSIGN_OR_RETURN(const auto paths, FindTblFiles(directory, layout.table));
    for (const std::string& path : paths) {
      std::error_code error;
      bytes += std::filesystem::file_size(path, error);
      if (error) return ErrnoStatus(EscapeForTerminal(path), error.value());
    }
  }
  return bytes;
}

Status ReadTblFiles(const std::string& directory, std::string_view table, RecordSink sink) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> paths, FindTblFiles(directory, table));
  const TblLayout& layout = *std::ranges::find(kTblLayouts, table, &TblLayout::table);
  uint64_t rows = 0;
  for (const std::string& path : paths) {
    WARMSTONE_RETURN_IF_ERROR(ReadTblFile(path, layout, sink, rows));
  }
  return rows > 0 ? Status() : AboutFile(paths.front(), InvalidArgument("it holds no rows"));
}

}  // namespace warmstone::tpch
