#include "cli/text_file.h"

#include <algorithm>
#include <utility>

#include "cli/byte_source.h"
#include "util/errors.h"

namespace warmstone {
namespace {

bool IsLineEnd(char byte) { return byte == '\n' || byte == '\r'; }

std::string NameOfFile(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace

Status AboutFile(const std::string& path, const Status& problem) {
  return {problem.code(), NameOfFile(path) + ": " + problem.message()};
}

Result<TextFile> TextFile::Open(const std::string& path, size_t longest_line_bytes) {
  Result<std::unique_ptr<ByteSource>> bytes = OpenBytes(path);
  if (!bytes.ok()) return AboutFile(path, bytes.status());
  return Open(path, *std::move(bytes), longest_line_bytes);
}

Result<TextFile> TextFile::Open(const std::string& path, std::unique_ptr<ByteSource> bytes,
                                size_t longest_line_bytes) {
  Result<std::unique_ptr<ByteSource>> text = DecodeText(std::move(bytes));
  if (!text.ok()) return AboutFile(path, text.status());
  return TextFile(NameOfFile(path), *std::move(text), longest_line_bytes);
}

TextFile::TextFile(std::string name, std::unique_ptr<ByteSource> source, size_t longest_line_bytes)
    : name_(std::move(name)), source_(std::move(source)), longest_line_bytes_(longest_line_bytes) {}

TextFile::TextFile(TextFile&& other) noexcept = default;
TextFile& TextFile::operator=(TextFile&& other) noexcept = default;
TextFile::~TextFile() = default;

bool TextFile::Next() {
  while (status_.ok() && NextEvenIfEmpty()) {
    if (!line_.empty()) return true;
  }
  line_ = {};
  return false;
}

Status TextFile::Error(uint64_t line_number, std::string_view problem) const {
  return InvalidArgument(name_ + ":" + std::to_string(line_number) + ": " + std::string(problem));
}

bool TextFile::NextEvenIfEmpty() {
  ++line_number_;
  if (position_ == buffer_.size() && !Refill()) return false;
  if (after_carriage_return_ && buffer_[position_] == '\n') ++position_;
  TakeLine(0);
  return status_.ok();
}

bool TextFile::Extend() {
  if (!status_.ok() || line_.empty() || !has_line_end_) return false;
  if (!line_.ends_with('\r') || after_carriage_return_) ++line_number_;
  position_ = line_.data() - buffer_.data();
  TakeLine(line_.size() + 1);
  return status_.ok();
}

void TextFile::TakeLine(size_t least_bytes) {
  size_t length = least_bytes;
  do {
    const std::string_view rest = std::string_view(buffer_).substr(position_);
    length = std::find_if(rest.begin() + length, rest.end(), IsLineEnd) - rest.begin();
    has_line_end_ = length < rest.size();
  } while (!has_line_end_ && length <= longest_line_bytes_ && Refill());
  if (length > longest_line_bytes_) {
    status_ = Error("the line is longer than " + std::to_string(longest_line_bytes_) + " bytes");
  }

  line_ = std::string_view(buffer_).substr(position_, length);
  position_ += length;
  after_carriage_return_ = has_line_end_ && buffer_[position_] == '\r';
  if (has_line_end_) ++position_;
}

bool TextFile::Refill() {
  if (source_ == nullptr) return false;
  buffer_.erase(0, std::exchange(position_, 0));
  const size_t before = buffer_.size();
  if (const Status read = source_->AppendTo(buffer_); !read.ok()) {
    status_ = Status(read.code(), Error(read.message()).message());
  }
  if (buffer_.size() == before) source_.reset();
  return source_ != nullptr;
}

}  // namespace warmstone
