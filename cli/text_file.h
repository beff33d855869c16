// The one reader of users' text files: traces, flag files and loads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

class ByteSource;

// `problem`, with the name of the file at `path` before its message.
Status AboutFile(const std::string& path, const Status& problem);

// Yields the lines of a file or a pipe, holding one line and a few buffers in memory. It undoes
// zstd compression, a leading byte-order mark, the UTF-16 that it may announce, and any system's
// line ends, and skips empty lines. One thread at a time.
//
//   while (file.Next()) if (!Use(file.line())) return file.Error("expected a number");
//   return file.status();
class TextFile {
 public:
  static constexpr size_t kDefaultLongestLineBytes = size_t{1} << 20;
  // How many title and header lines a reader should tolerate before the data.
  static constexpr int kMostHeadings = 4;

  // "-" is the standard input. A longer line than `longest_line_bytes` is an error.
  static Result<TextFile> Open(const std::string& path,
                               size_t longest_line_bytes = kDefaultLongestLineBytes);
  // The same for `bytes`, which OpenBytes() gave for `path`.
  static Result<TextFile> Open(const std::string& path, std::unique_ptr<ByteSource> bytes,
                               size_t longest_line_bytes = kDefaultLongestLineBytes);

  TextFile(TextFile&& other) noexcept;
  TextFile& operator=(TextFile&& other) noexcept;
  ~TextFile();

  // False at the end and after an error; status() tells which.
  bool Next();
  // Adds the line end and the next line to line(), byte for byte, for a quoted field that goes on.
  // CRLF takes two calls. False at the end and after an error.
  bool Extend();
  const Status& status() const { return status_; }

  // Without its line end. The bytes last until Next().
  std::string_view line() const { return line_; }
  // False only for a last line, which may then have been cut short.
  bool has_line_end() const { return has_line_end_; }
  // From 1, as an editor counts.
  uint64_t line_number() const { return line_number_; }

  // kInvalidArgument, as "PATH:LINE: problem".
  Status Error(std::string_view problem) const { return Error(line_number_, problem); }
  Status Error(uint64_t line_number, std::string_view problem) const;

 private:
  TextFile(std::string name, std::unique_ptr<ByteSource> source, size_t longest_line_bytes);

  bool NextEvenIfEmpty();
  void TakeLine(size_t least_bytes);
  bool Refill();

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  size_t longest_line_bytes_;
  std::string buffer_;
  size_t position_ = 0;
  bool has_line_end_ = false;
  bool after_carriage_return_ = false;
  std::string_view line_;
  uint64_t line_number_ = 0;
  Status status_;
};

}  // namespace warmstone
