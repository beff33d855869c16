#include <algorithm>
#include <string_view>
#include <vector>

#include "bindings/c/calls.h"
#include "db/metrics/fields.h"
#include "util/text.h"

namespace warmstone::c {
namespace {

Result<Statistics> StatisticsOf(const Store& store) {
  Statistics all = store.GetStatistics();
  if (all.tables.empty()) return WhyNoAnswer(store);
  return all;
}

template <typename Record>
Status ReadFigure(const Statistics& all, const Record& record, Fields<Record> fields,
                  std::string_view name, uint64_t& figure) {
  const auto field = std::ranges::find(fields.numbers, name, &Field<Record>::name);
  if (field == fields.numbers.end()) {
    std::vector<std::string_view> names;
    for (const Field<Record>& known : fields.numbers) names.push_back(known.name);
    return UnknownWord("statistic", name, names);
  }
  if (!field->KnownIn(all)) {
    return {StatusCode::kNotSupported,
            Quote(name) + " is not kept with " +
                ((field->traits & kTimed) != 0 ? "record_workload=false" : "flash's mode=victim")};
  }
  figure = field->In(record);
  return {};
}

}  // namespace
}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_statistic(warmstone_store* store, const char* table_name,
                                     const char* name, uint64_t* figure) {
  Clear(figure);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(name);
    WARMSTONE_REQUIRE(figure);
    WARMSTONE_ASSIGN_OR_RETURN(const Statistics all, StatisticsOf(store->store));
    if (table_name == nullptr) return ReadFigure(all, all, StoreFields(), name, *figure);
    const auto table =
        std::ranges::find(all.tables, std::string_view(table_name), &TableStatistics::name);
    if (table == all.tables.end()) return {StatusCode::kNotFound, "no table " + Quote(table_name)};
    return ReadFigure(all, *table, TableFields(), name, *figure);
  });
}

warmstone_error* warmstone_prometheus(warmstone_store* store, const char* database, char** text) {
  Clear(text);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(text);
    WARMSTONE_ASSIGN_OR_RETURN(const Statistics all, StatisticsOf(store->store));
    *text = NewText(FormatPrometheus(all, database != nullptr ? database : ""));
    return {};
  });
}

}  // extern "C"
