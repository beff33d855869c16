#include "bindings/python/native/bindings.h"
#include "bindings/python/native/values.h"

namespace warmstone::python {
namespace {

void BindProgress(nb::module_& module) {
  nb::class_<Progress>(module, "Progress")
      .def(nb::init<>())
      .def_prop_ro("done_bytes", [](const Progress& self) { return self.done_bytes.load(); })
      .def_prop_ro("total_bytes", [](const Progress& self) { return self.total_bytes.load(); })
      .def("cancel", [](Progress& self) { self.cancelled = true; });
}

void BindTransaction(nb::module_& module) {
  nb::class_<SharedTransaction> transaction(module, "Transaction");
  transaction.def("end", [](const SharedTransaction& self) { self.open->End(); });
  transaction.def("commit", [](const SharedTransaction& self, bool durable) {
    Require(self.open->UseWithoutGil(
        [&](OpenTransaction& open) { return open.transaction.Commit(WriteOptionsFor(durable)); }));
  });
  BindReads(module, transaction);
  BindWrites(module, transaction);
}

}  // namespace
}  // namespace warmstone::python

NB_MODULE(_native, module) {
  using namespace warmstone::python;
  nb::set_leak_warnings(false);  // A daemon thread keeps what it holds.
  module.attr("version") = WARMSTONE_VERSION;
  TranslateStatuses();
  BindProgress(module);
  BindTable(module);
  BindTransaction(module);
  BindStore(module);
}
