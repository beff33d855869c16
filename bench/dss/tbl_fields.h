#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/dss/tables.h"

namespace warmstone::tpch {

// Takes the columns of a row off one line of a .tbl file, in turn. After the first problem it gives
// empty values, so a reader checks once, at the end. One thread at a time.
class TblFields {
 public:
  // `columns` names the table's, for messages.
  explicit TblFields(std::vector<std::string_view> columns) : columns_(std::move(columns)) {}

  // A field may be in double quotes. `line` must last for as long as text from it is used.
  void Start(std::string_view line, char separator);

  int64_t Key();  // A whole number, which may be larger than Integer()'s.
  int64_t Integer();
  Hundredths Decimal();
  Date Day();
  char Letter();
  std::string_view Text();   // As it is, since dbgen's may begin or end with a space.
  std::string_view Words();  // Without padding.
  // The last column, with or without a separator after it.
  std::string_view LastText();

  // Empty if there is none.
  const std::string& problem() const { return problem_; }

 private:
  std::string_view Take();
  std::string_view TakeQuoted();
  int64_t Number(int64_t unit, int64_t largest);
  void Reject(std::string_view field, std::string_view why);

  const std::vector<std::string_view> columns_;
  std::string_view rest_;
  char separator_ = '|';
  bool ended_ = false;
  size_t taken_ = 0;
  std::string unquoted_;  // Never grows past its capacity within a line.
  std::string problem_;
};

}  // namespace warmstone::tpch
