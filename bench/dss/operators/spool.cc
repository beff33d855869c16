#include "bench/dss/operators/blocking.h"

namespace warmstone::tpch {
namespace {

class Spool final : public BlockingOperator {
 public:
  explicit Spool(SpillSpace& space)
      : space_(space), first_(space.work_memory() - space.block_bytes(), 0), rest_(space) {}

  Status Take(const Record& record, size_t /*worker*/) override {
    const MutexLock lock(mutex_);
    if (!first_.HasRoomFor(record)) return rest_.Append(record);
    first_.Add(record);
    return {};
  }

  Status Drain(RecordSink sink) override {
    WARMSTONE_RETURN_IF_ERROR(rest_.Flush());
    if (!rest_.empty()) space_.CountPasses(1);
    WARMSTONE_RETURN_IF_ERROR(first_.Drain(sink));
    return rest_.ForEach(sink);
  }

 private:
  SpillSpace& space_;
  Mutex mutex_;  // For adding only.
  RecordBuffer first_;
  SpillRun rest_;
};

}  // namespace

std::unique_ptr<BlockingOperator> NewSpool(SpillSpace& space) {
  return std::make_unique<Spool>(space);
}

}  // namespace warmstone::tpch
