#include "bench/dss/queries/parts.h"

namespace warmstone::tpch {
namespace {

template <typename Row>
Names WithNationNames(Execution& run, const Rows<Nation>& nations) {
  return Scan<Row>(run).Join(&Row::nation_key, nations.By(&Nation::key, &Nation::name),
                             [](const Row& row, Text nation) {
                               return Keyed<int64_t, Text>{row.key, nation};
                             });
}

}  // namespace

Rows<Nation> NationsOf(Execution& run, Text region) {
  const Keys regions = Scan<Region>(run)
                           .Where([region](const Region& r) { return r.name == region; })
                           .Select(&Region::key);
  return Scan<Nation>(run).WhereIn(&Nation::region_key, regions);
}

Rows<Nation> NationCalled(Execution& run, Text name) {
  return Scan<Nation>(run).Where([name](const Nation& n) { return n.name == name; });
}

Rows<Supplier> SuppliersIn(Execution& run, const Rows<Nation>& nations) {
  return Scan<Supplier>(run).WhereIn(&Supplier::nation_key, nations.Select(&Nation::key));
}

Names SupplierNations(Execution& run, const Rows<Nation>& nations) {
  return WithNationNames<Supplier>(run, nations);
}

Names CustomerNations(Execution& run, const Rows<Nation>& nations) {
  return WithNationNames<Customer>(run, nations);
}

}  // namespace warmstone::tpch
