#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "bench/schema/dataset.h"

namespace warmstone {

struct OltpFlags {
  // 0 leaves a size to --scale.
  int64_t oltp_orders = 0;
  int64_t petstore_products = 0;
  int64_t tpcc_warehouses = 0;
  int64_t tpcc_items = 0;
  double petstore_range = 1;
  std::string table_policy;

  DatasetSize OrdersSize(double scale) const;
  DatasetSize PetstoreSize(double scale) const;
  DatasetSize TpccSize(double scale) const;
};

using TablePolicies = std::map<std::string, CachePolicy, std::less<>>;

// Reads "inventory:none,item:keep". A table that no workload has is kInvalidArgument.
Result<TablePolicies> ParseTablePolicies(std::string_view text);

}  // namespace warmstone
