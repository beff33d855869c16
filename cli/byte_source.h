#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

// A stream of bytes, in pieces of bounded size. One thread at a time. Its errors leave naming the
// file to the caller.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Appends the next piece, which is empty only at the end.
  virtual Status AppendTo(std::string& out) = 0;
};

// The contents of a file, a pipe or ("-") the standard input, decompressed if they are zstd.
Result<std::unique_ptr<ByteSource>> OpenBytes(const std::string& path);

// The first `count` bytes of `source`, or all if it is shorter. `source` is replaced by one that
// still yields them, since a pipe cannot be rewound.
Result<std::string> Peek(std::unique_ptr<ByteSource>& source, size_t count);

// Takes a byte-order mark off the start, and turns what it marks as UTF-16 into UTF-8. Anything
// else passes through byte for byte.
Result<std::unique_ptr<ByteSource>> DecodeText(std::unique_ptr<ByteSource> bytes);

// Whether a file that starts so would be taken for compressed, or has a byte-order mark.
bool LooksEncoded(std::string_view start);

}  // namespace warmstone
