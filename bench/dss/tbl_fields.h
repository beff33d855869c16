#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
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

  // `cells`, which `separator` parted, must last for as long as text from them is used.
  void Start(std::span<const std::string_view> cells, char separator);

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
  int64_t Number(int64_t unit, int64_t largest);
  void Reject(std::string_view field, std::string_view why);

  const std::vector<std::string_view> columns_;
  std::span<const std::string_view> cells_;
  char separator_ = '|';
  size_t taken_ = 0;
  std::string problem_;
};

}  // namespace warmstone::tpch
