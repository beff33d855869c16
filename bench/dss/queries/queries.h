#pragma once

#include <span>
#include <string>
#include <string_view>

namespace warmstone::tpch {

class Execution;

struct Query {
  std::string_view name;  // Such as "q01" or "r1".
  // Returns a line of headings and one for each row, with '|' between the fields. That means
  // nothing if the Execution has failed.
  std::string (*plan)(Execution& run);
};

// Appendix A of the F5100 study.
std::span<const Query> ReportQueries();
// With the specification's validation parameters.
std::span<const Query> TpchQueries();
// Little but one large sort, and one large hash join.
std::span<const Query> SortQuery();
std::span<const Query> JoinQuery();

}  // namespace warmstone::tpch
