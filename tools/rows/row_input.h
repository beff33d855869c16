// What the readers of the formats share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/text_file.h"
#include "tools/rows/row_reader.h"

namespace warmstone {

// Borrows all that it is given.
class RowInput {
 public:
  RowInput(TextFile& file, const RowReading& reading, const RowHandler& handle)
      : file_(file), reading_(reading), handle_(handle) {}

  TextFile& file() { return file_; }
  const RowReading& reading() const { return reading_; }
  uint64_t rows() const { return rows_; }

  // To the next line that has more than white space.
  bool NextLine();
  // Decodes a row and hands it over. `named` has the fields that the file calls hexadecimal; it is
  // none if the file does not name its fields. `expiry` may be empty.
  Status Take(uint64_t line, std::string_view key, std::string_view value, std::string_view expiry,
              std::optional<HexFields> named);

  // The error for a last line that lacks its line end, where a dump would have one.
  Status CutShort(uint64_t line) const;
  void Warn(uint64_t line, std::string_view message) const;
  void SkipHeading(uint64_t line, std::string_view text) const;

 private:
  TextFile& file_;
  const RowReading& reading_;
  const RowHandler& handle_;
  uint64_t rows_ = 0;
};

// These read from the current line to the end of the file.
Status ReadCsvRows(RowInput& input);
Status ReadJsonRows(RowInput& input);

}  // namespace warmstone
