#pragma once

#include <functional>
#include <string>

#include "db/store/metadata/directory.h"
#include "device/permissions.h"
#include "util/guard.h"

namespace warmstone {

// Has `fill` write a database, CURRENT last, into a directory that is missing or empty, or else
// fails with kAlreadyExists. It holds the lock meanwhile, and after a failure deletes all again.
// All that is made through the file system of the directory that `fill` gets has `permissions`.
// It changes nothing once `guard`, which may be null, has tripped. `directory` is canonical.
Status WriteNewStore(const Directory& directory, const Permissions& permissions,
                     std::shared_ptr<Guard> guard,
                     const std::function<Status(const Directory&)>& fill);

}  // namespace warmstone
