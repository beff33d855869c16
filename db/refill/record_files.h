// The files of the record, on the local file system. They hold only hints, so a file that cannot be
// listed, read or deleted is passed over. `directory` is a database's, and canonical.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/refill/record_format.h"
#include "warmstone/status.h"

namespace warmstone {

// In order.
std::vector<HotPartName> ListHotParts(const std::string& directory);
// Its bytes, unchecked.
std::optional<std::string> ReadHotPart(const std::string& directory, const HotPartName& name);
// A crash leaves it whole or missing.
Status WriteHotPart(const std::string& directory, const HotPartName& name, std::string_view bytes);
void DeleteHotPart(const std::string& directory, const HotPartName& name);
// Into a backup, or out of one. The record may be changing meanwhile. Fails only if `write` does.
Status CopyHotParts(
    const std::string& directory,
    const std::function<Status(const std::string& name, std::string_view bytes)>& write);
// If the database has been destroyed by a program that knows nothing of the record.
void RemoveOrphanedHotParts(const std::string& directory);

// The names in it that end in `suffix`.
std::vector<std::string> ListNamesEndingIn(const std::string& directory, std::string_view suffix);

}  // namespace warmstone
