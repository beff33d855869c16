#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "device/permissions.h"
#include "warmstone/status.h"

namespace warmstone {

// Long output, to a file or ("-") the standard output. A regular file is replaced only by Finish(),
// so that nobody takes a part for the whole. Errors name the path.
class OutputStream {
 public:
  explicit OutputStream(std::string path) : path_(std::move(path)) {}
  OutputStream(const OutputStream&) = delete;
  OutputStream& operator=(const OutputStream&) = delete;
  ~OutputStream();

  // A new file has `permissions`, less the rights that the file it replaces did not give.
  Status Open(Permissions permissions);
  bool is_terminal() const;
  // Whether it holds a draft, which only its destructor would delete.
  bool has_draft() const { return !draft_path_.empty(); }
  Status Write(std::string_view bytes);
  Status Finish();

 private:
  const std::string path_;
  std::string final_path_;  // Where `path_` leads, if it is a link.
  std::string draft_path_;
  Descriptor file_;
};

}  // namespace warmstone
