// What is done to a table as a whole.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "bindings/python/native/bindings.h"
#include "bindings/python/native/values.h"
#include "cache/flash_settings.h"

namespace warmstone::python {
namespace {

using Bound = const std::optional<nb::bytes>&;

void AddRow(Exclusive<BulkLoad>& load, nb::handle key, nb::handle value) {
  const Bytes row[] = {Bytes(key), Bytes(value)};
  Require(load.UseWithoutGil([&](BulkLoad& own) { return own.Add(row[0], row[1]); }));
}

void BindBulkLoad(nb::module_& module) {
  nb::class_<Exclusive<BulkLoad>> load(module, "BulkLoad");
  load.def("add", &AddRow, kAny, kAny);
  load.def("commit", [](Exclusive<BulkLoad>& self) {
    Require(self.UseWithoutGil([](BulkLoad& own) { return own.Commit(); }));
  });
  load.def("end", &Exclusive<BulkLoad>::End);
}

void BindUpkeep(nb::class_<Table>& table) {
  table.def("estimate_bytes", [](const Table& self, Bound start, Bound stop) {
    const KeyRange range = RangeOf(start, stop);
    return Require(WithoutGil([&] { return self.EstimateBytes(range); }));
  });
  table.def("compact", [](const Table& self, Bound start, Bound stop) {
    const KeyRange range = RangeOf(start, stop);
    Require(WithoutGil([&] { return self.Compact(range); }));
  });
  table.def("erase", [](const Table& self, Bound start, Bound stop) {
    const KeyRange range = RangeOf(start, stop);
    Require(WithoutGil([&] { return self.Erase(range); }));
  });
  table.def("warm", [](const Table& self, Bound start, Bound stop, Progress& progress) {
    const KeyRange range = RangeOf(start, stop);
    const WarmOptions options{range.lower_bound, range.upper_bound, progress.Function()};
    return Require(WithoutGil([&] { return self.Warm(options); })).complete();
  });
}

}  // namespace

void BindTable(nb::module_& module) {
  BindBulkLoad(module);
  nb::class_<Table> table(module, "Table");
  table.def("name", [](const Table& self) { return BytesOf(self.name()); });
  table.def("has_counters", &Table::has_counters);
  table.def("expiry_seconds", [](const Table& self) { return self.expire_after().count(); });
  table.def("policy",
            [](const Table& self) { return NameOf(WithoutGil([&] { return self.policy(); })); });
  table.def("set_policy", [](const Table& self, std::string_view name) {
    const CachePolicy policy = Require(ParseCachePolicy(name));
    Require(WithoutGil([&] { return self.SetPolicy(policy); }));
  });
  table.def("bulk_load", [](const Table& self) {
    return new Exclusive<BulkLoad>(WithoutGil([&] { return self.NewBulkLoad(); }));
  });
  BindUpkeep(table);
}

}  // namespace warmstone::python
