#pragma once

#include <cstddef>
#include <optional>

#include "device/file_io.h"
#include "util/file_id.h"

namespace warmstone {

// Owns a descriptor for long, in a program that may not know of it. Such a program may close it
// along with its own, and then get the number for another file, which must be neither written nor
// closed. Safe from many threads.
class HeldDescriptor {
 public:
  // Its number changes.
  explicit HeldDescriptor(Descriptor descriptor);
  HeldDescriptor(const HeldDescriptor&) = delete;
  HeldDescriptor& operator=(const HeldDescriptor&) = delete;
  ~HeldDescriptor();

  const Descriptor& descriptor() const { return descriptor_; }
  int get() const { return descriptor_.get(); }
  // Whether the number still leads to the file that it was opened for.
  bool IsIntact() const { return file_ && FileId::Of(get()) == file_; }

  // The lowest intact one from `first` to `last`. A signal handler may call it.
  static std::optional<unsigned> Lowest(unsigned first, unsigned last);

 private:
  Descriptor descriptor_;
  const std::optional<FileId> file_ = FileId::Of(get());
  std::optional<size_t> slot_;  // Where Lowest() finds it, unless there are too many.
};

}  // namespace warmstone
