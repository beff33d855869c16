#include "db/blocks/blob_name.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <utility>

#include "cache/common/secret.h"
#include "util/coding.h"

namespace warmstone {

std::string NameOfBlobFile(const std::string& path, bool may_give) {
  constexpr const char* kAttribute = "user.warmstone.name";
  std::string name = NewSecretMaterial();
  if (may_give) ::setxattr(path.c_str(), kAttribute, name.data(), name.size(), XATTR_CREATE);
  struct stat file {};
  if (std::cmp_not_equal(::getxattr(path.c_str(), kAttribute, name.data(), name.size()),
                         name.size()) ||
      ::stat(path.c_str(), &file) != 0) {
    return NewSecretMaterial();
  }
  // A file that is overwritten keeps its attributes, and so may a copy.
  AppendFixed(name, file.st_ino);
  AppendFixed(name, file.st_mtim.tv_sec);
  AppendFixed(name, file.st_mtim.tv_nsec);
  return name;
}

}  // namespace warmstone
