// Every Get and MultiGet of a store passes through here. The caller holds a pass of `table`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/core/table_state.h"

namespace warmstone::internal {

Result<std::string> GetRow(const TableState& table, std::string_view key,
                           const ReadOptions& options);
std::vector<Result<std::string>> GetRows(const TableState& table,
                                         std::span<const std::string_view> keys,
                                         const ReadOptions& options);
// False is also the answer if it cannot tell. It reads nothing.
bool IsUnchangedSince(const TableState& table, std::string_view key, const Snapshot& snapshot);

}  // namespace warmstone::internal
