#include "bench/families.h"

#include "bench/dss/dss_family.h"
#include "bench/io/io_steps.h"
#include "bench/io/recovery_steps.h"
#include "bench/kv/steps.h"
#include "bench/oltp/oltp_family.h"
#include "bench/run/backup_steps.h"
#include "bench/run/store_steps.h"

namespace warmstone {

std::vector<std::shared_ptr<Family>> NewFamilies() {
  return {
      NewKvFamily(),       NewOltpFamily(),  NewDssFamily(),    NewIoFamily(),
      NewRecoveryFamily(), NewStoreFamily(), NewBackupFamily(),
  };
}

}  // namespace warmstone
