// What writes a table's files directly: bulk loads, compacting and erasing.

#include "bindings/c/calls.h"

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_bulk_load_new(warmstone_table* table, warmstone_bulk_load** load) {
  Clear(load);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(table);
    WARMSTONE_REQUIRE(load);
    *load = new warmstone_bulk_load{table->table.NewBulkLoad()};
    return {};
  });
}

warmstone_error* warmstone_bulk_load_add(warmstone_bulk_load* load, const char* key,
                                         size_t key_size, const char* value, size_t value_size) {
  return CallStep(load, "load", [&] {
    WARMSTONE_REQUIRE_BYTES(key);
    WARMSTONE_REQUIRE_BYTES(value);
    return load->load.Add({key, key_size}, {value, value_size});
  });
}

warmstone_error* warmstone_bulk_load_commit(warmstone_bulk_load* load) {
  return CallStep(load, "load", [&] { return load->load.Commit(); });
}

void warmstone_bulk_load_free(warmstone_bulk_load* load) { delete load; }

warmstone_error* warmstone_compact(warmstone_table* table, const char* lower, size_t lower_size,
                                   const char* upper, size_t upper_size) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(table);
    WARMSTONE_ASSIGN_OR_RETURN(const KeyRange range, RangeOf(lower, lower_size, upper, upper_size));
    return table->table.Compact(range);
  });
}

warmstone_error* warmstone_erase(warmstone_table* table, const char* lower, size_t lower_size,
                                 const char* upper, size_t upper_size) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(table);
    WARMSTONE_REQUIRE(upper);
    WARMSTONE_ASSIGN_OR_RETURN(const KeyRange range, RangeOf(lower, lower_size, upper, upper_size));
    return table->table.Erase(range).status();
  });
}

}  // extern "C"
