#pragma once

#include "db/rows/row_host.h"

namespace warmstone::internal {

class StoreState;

// A writable store, as its row tier sees it.
class RowHosting final : public RowHost {
 public:
  explicit RowHosting(StoreState& store) : store_(store) {}

  void WithTable(uint32_t id, const std::function<void(const RowTable&)>& action) override;
  Status LogMarker(std::string_view marker, bool sync) override;
  std::string OpeningMark() const override;
  void Log(LogLevel level, const std::string& message) override;

 private:
  StoreState& store_;
};

}  // namespace warmstone::internal
