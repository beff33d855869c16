#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "warmstone/table.h"

namespace warmstone::python {

// A cursor that goes one way, and reads ever more rows at once, so that the GIL need not be left
// for each. One thread at a time.
class Scan {
 public:
  struct Plan {
    bool reverse;
    bool needs_values;
    size_t most_rows_at_once;
  };

  struct Row {
    std::string_view key;
    std::string_view value;
  };

  Scan(Cursor cursor, Plan plan) : cursor_(std::move(cursor)), plan_(plan) {}

  // A row that has been read already, if there is one. It lasts until the next call.
  std::optional<Row> Take();
  // False at the end. A failure is thrown once the rows before it have been taken, and from then
  // on.
  bool ReadMore();
  // The next row will be the first that is not before `key`, in the scan's direction.
  void Seek(std::string_view key);

 private:
  void Move();

  Cursor cursor_;
  Plan plan_;
  bool has_begun_ = false;
  std::optional<std::string> first_key_;
  size_t rows_at_once_ = 1;

  std::string bytes_;
  std::vector<std::pair<size_t, size_t>> sizes_;  // Of each row's key and value.
  size_t taken_rows_ = 0;
  size_t taken_bytes_ = 0;
};

}  // namespace warmstone::python
