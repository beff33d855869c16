#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <string>
#include <vector>

#include "bindings/python/native/gil.h"
#include "warmstone/table.h"

namespace warmstone::python {

// One pass of a cursor, which is handed over in pieces, so that the GIL is not left for each row.
class Scan {
 public:
  // Keys, values, or both in turn.
  struct Piece {
    nb::object ToList() const;

    std::string bytes;
    std::vector<size_t> ends;
  };

  struct Plan {
    bool reverse;
    bool keys;
    bool values;
  };

  Scan(Cursor cursor, Plan plan) : cursor_(std::move(cursor)), plan_(plan) {}

  // Empty at the end. The cursor moves no further than the last row that is returned. A failure is
  // thrown once the rows before it have been returned.
  Piece Take(size_t most_rows);

 private:
  void Move();

  Cursor cursor_;
  Plan plan_;
  bool has_begun_ = false;
};

}  // namespace warmstone::python
