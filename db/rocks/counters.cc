#include "db/rocks/counters.h"

#include <algorithm>
#include <deque>
#include <string>

#include "db/metrics/read_context.h"
#include "util/coding.h"

namespace warmstone {
namespace {

class CounterOperator final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "UInt64AddOperator"; }

  bool FullMergeV2(const MergeOperationInput& input, MergeOperationOutput* output) const override {
    size_t& longest = ThisThreadReads().longest_merge;
    longest = std::max(longest, input.operand_list.size());
    const uint64_t base = input.existing_value != nullptr ? CountIn(*input.existing_value) : 0;
    return Sum(base, input.operand_list, output->new_value);
  }

  bool PartialMergeMulti(const rocksdb::Slice& /*key*/, const std::deque<rocksdb::Slice>& amounts,
                         std::string* sum, rocksdb::Logger* /*logger*/) const override {
    return Sum(0, amounts, *sum);
  }

 private:
  // Only another program can write a value of another length. A failure would stop compactions.
  static uint64_t CountIn(const rocksdb::Slice& value) {
    return value.size() == kCounterBytes ? LoadFixed<uint64_t>(value.data()) : 0;
  }

  template <typename Amounts>
  static bool Sum(uint64_t count, const Amounts& amounts, std::string& sum) {
    for (const rocksdb::Slice& amount : amounts) count += CountIn(amount);
    sum.clear();
    AppendFixed(sum, count);
    return true;
  }
};

}  // namespace

std::shared_ptr<rocksdb::MergeOperator> NewCounterOperator() {
  return std::make_shared<CounterOperator>();
}

}  // namespace warmstone
