#include <string>
#include <string_view>
#include <vector>

#include "bindings/c/calls.h"
#include "bindings/c/options.h"
#include "util/text.h"

namespace warmstone::c {
namespace {

#define WARMSTONE_LIST_NUMBER(record, member) \
  list.numbers[prefix + #member] = static_cast<double>((record).member)

void List(const std::string& prefix, const Forecast& forecast, warmstone_advice& list) {
  WARMSTONE_LIST_NUMBER(forecast, flash_bytes);
  WARMSTONE_LIST_NUMBER(forecast, disk_reads_per_get);
  WARMSTONE_LIST_NUMBER(forecast, cursor_disk_reads);
  WARMSTONE_LIST_NUMBER(forecast, miss_ratio);
  WARMSTONE_LIST_NUMBER(forecast, cursor_miss_ratio);
  WARMSTONE_LIST_NUMBER(forecast, scan_miss_ratio);
  WARMSTONE_LIST_NUMBER(forecast, flash_bytes_written_per_get);
  WARMSTONE_LIST_NUMBER(forecast, flash_bytes_written_per_second);
  WARMSTONE_LIST_NUMBER(forecast, drive_writes_per_day);
  WARMSTONE_LIST_NUMBER(forecast, index_bytes);
  WARMSTONE_LIST_NUMBER(forecast, cost);
  WARMSTONE_LIST_NUMBER(forecast, uncertain);
}

std::string_view NameOf(TableAction action) {
  switch (action) {
    case TableAction::kKeep: return "keep";
    case TableAction::kExclude: return "exclude";
    case TableAction::kPlace: return "place";
    case TableAction::kLeave: break;
  }
  return "leave";
}

void List(const std::string& prefix, const TableAdvice& table, warmstone_advice& list) {
  WARMSTONE_LIST_NUMBER(table, bytes);
  WARMSTONE_LIST_NUMBER(table, read_share);
  WARMSTONE_LIST_NUMBER(table, miss_ratio);
  list.texts[prefix + "name"] = table.name;
  list.texts[prefix + "action"] = NameOf(table.action);
  list.texts[prefix + "reason"] = table.reason;
}

template <typename Record>
void List(const std::string& prefix, const std::vector<Record>& records, warmstone_advice& list) {
  list.numbers[prefix + "count"] = static_cast<double>(records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    List(prefix + std::to_string(i) + ".", records[i], list);
  }
}

warmstone_advice ListOf(const Advice& advice) {
  const std::string prefix;
  warmstone_advice list;
  WARMSTONE_LIST_NUMBER(advice, reliable);
  WARMSTONE_LIST_NUMBER(advice, gets);
  WARMSTONE_LIST_NUMBER(advice, seconds);
  WARMSTONE_LIST_NUMBER(advice, sampled_reads);
  WARMSTONE_LIST_NUMBER(advice, data_bytes);
  WARMSTONE_LIST_NUMBER(advice, all_flash_cost);
  List("without_flash.", advice.without_flash, list);
  List("recommended.", advice.recommended, list);
  List("forecasts.", advice.forecasts, list);
  List("tables.", advice.tables, list);
  list.numbers["notes.count"] = static_cast<double>(advice.notes.size());
  for (size_t i = 0; i < advice.notes.size(); ++i) {
    list.texts["notes." + std::to_string(i)] = advice.notes[i];
  }
  return list;
}

#undef WARMSTONE_LIST_NUMBER

template <typename Map>
Result<typename Map::mapped_type> FindMember(const Map& members, std::string_view kind,
                                             std::string_view name) {
  if (const auto member = members.find(name); member != members.end()) return member->second;
  std::vector<std::string_view> names;
  names.reserve(members.size());
  for (const auto& [known, value] : members) names.push_back(known);
  return UnknownWord(kind, name, names);
}

}  // namespace
}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_advise(warmstone_store* store, const char* const* options,
                                  warmstone_advice** advice) {
  Clear(advice);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(advice);
    WARMSTONE_ASSIGN_OR_RETURN(const AdviceOptions parsed, ParseAdviceOptions(options));
    WARMSTONE_ASSIGN_OR_RETURN(const Advice given, store->store.Advise(parsed));
    *advice = new warmstone_advice(ListOf(given));
    return {};
  });
}

warmstone_error* warmstone_advice_number(const warmstone_advice* advice, const char* name,
                                         double* number) {
  Clear(number);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(advice);
    WARMSTONE_REQUIRE(name);
    WARMSTONE_REQUIRE(number);
    WARMSTONE_ASSIGN_OR_RETURN(*number, FindMember(advice->numbers, "number", name));
    return {};
  });
}

warmstone_error* warmstone_advice_text(const warmstone_advice* advice, const char* name,
                                       char** text) {
  Clear(text);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(advice);
    WARMSTONE_REQUIRE(name);
    WARMSTONE_REQUIRE(text);
    WARMSTONE_ASSIGN_OR_RETURN(const std::string found, FindMember(advice->texts, "text", name));
    *text = NewText(found);
    return {};
  });
}

void warmstone_advice_free(warmstone_advice* advice) { delete advice; }

}  // extern "C"
