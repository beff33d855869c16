#include "db/store/core/row_hosting.h"

#include "db/metrics/read_context.h"
#include "db/store/core/store_state.h"
#include "db/store/metadata/stored_options.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone::internal {

void RowHosting::WithTable(uint32_t id, const std::function<void(const RowTable&)>& action) {
  const Catalog::TablePointer table = store_.catalog().FindById(id);
  if (table == nullptr) return;
  const ScopedValue charge(ThisThreadReads().caller.row_account, &table->meter->offers);
  if (const Gate::Pass pass = table->gate.Enter()) action(table->ForRows());
}

Status RowHosting::LogMarker(std::string_view marker, bool sync) {
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  return store_.guard()->Run([&] { return store_.LogMarker(marker, sync); });
}

std::string RowHosting::OpeningMark() const {
  constexpr size_t kMaxNameBytes = 64;
  const Result<std::string> manifest = store_.directory().Read("CURRENT");
  const Result<std::string> options = NewestOptionsFile(store_.directory());
  if (!manifest.ok() || !options.ok()) return {};
  return manifest->substr(0, kMaxNameBytes) + *options;
}

void RowHosting::Log(LogLevel level, const std::string& message) {
  store_.log().Write(level, message);
}

}  // namespace warmstone::internal
