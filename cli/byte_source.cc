#include "cli/byte_source.h"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstdint>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

#include "util/coding.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr size_t kSignatureBytes = 4;
constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

Status LastError() {
  const int error = errno;
  return {error == ENOENT ? StatusCode::kNotFound : StatusCode::kIoError,
          std::generic_category().message(error)};
}

class FileSource final : public ByteSource {
 public:
  explicit FileSource(int descriptor) : descriptor_(descriptor) {}
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  Status AppendTo(std::string& out) override {
    const size_t start = out.size();
    out.resize(start + kPieceBytes);
    ssize_t count = read(descriptor_, &out[start], kPieceBytes);
    while (count < 0 && errno == EINTR) count = read(descriptor_, &out[start], kPieceBytes);
    out.resize(count < 0 ? start : start + static_cast<size_t>(count));
    return count < 0 ? LastError() : Status();
  }

 private:
  const int descriptor_;
};

// Yields again what has already been taken from the start of a stream.
class PrefixedSource final : public ByteSource {
 public:
  PrefixedSource(std::string head, std::unique_ptr<ByteSource> source)
      : source_(std::move(source)), head_(std::move(head)) {}

  Status AppendTo(std::string& out) override {
    if (head_.empty()) return source_->AppendTo(out);
    out += std::exchange(head_, {});
    return {};
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

class ZstdSource final : public ByteSource {
 public:
  explicit ZstdSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  static bool Recognizes(std::string_view signature) {
    const auto magic = ByteReader(signature).Fixed<uint32_t>();
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  }

  Status AppendTo(std::string& out) override {
    ZSTD_outBuffer output = {piece_.data(), piece_.size(), 0};
    while (output.pos == 0) {
      if (input_.pos == input_.size) {
        compressed_.clear();
        WARMSTONE_RETURN_IF_ERROR(source_->AppendTo(compressed_));
        input_ = {compressed_.data(), compressed_.size(), 0};
        if (compressed_.empty() && between_frames_) return {};
      }
      const size_t result = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(result) != 0) {
        return InvalidArgument(std::string("cannot decompress: ") + ZSTD_getErrorName(result));
      }
      between_frames_ = result == 0;
      if (compressed_.empty() && output.pos == 0 && !between_frames_) {
        return InvalidArgument("the zstd data is cut short");
      }
    }
    out.append(piece_, 0, output.pos);
    return {};
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::string compressed_;
  ZSTD_inBuffer input_ = {};
  std::string piece_ = std::string(kPieceBytes, '\0');
  bool between_frames_ = false;
};

class Utf16Source final : public ByteSource {
 public:
  // Takes over `converter`.
  Utf16Source(std::unique_ptr<ByteSource> source, iconv_t converter)
      : source_(std::move(source)), converter_(converter, &iconv_close) {}

  Status AppendTo(std::string& out) override {
    // What precedes a fault is delivered first, so that the fault is reported on its own line.
    const size_t start = out.size();
    while (out.size() == start) {
      if (malformed_) return InvalidArgument("malformed UTF-16");
      const size_t left_over = pending_.size();
      WARMSTONE_RETURN_IF_ERROR(source_->AppendTo(pending_));
      if (pending_.empty()) break;
      malformed_ = pending_.size() == left_over || !Convert(out);
    }
    return {};
  }

 private:
  // Leaves an incomplete character pending.
  bool Convert(std::string& out) {
    char* from = pending_.data();
    size_t from_bytes = pending_.size();
    size_t room_bytes = 2 * from_bytes;
    out.resize(out.size() + room_bytes);
    char* to = &out[out.size() - room_bytes];
    const size_t result = iconv(converter_.get(), &from, &from_bytes, &to, &room_bytes);
    const bool sound = result != static_cast<size_t>(-1) || errno == EINVAL;
    out.resize(out.size() - room_bytes);
    pending_.erase(0, pending_.size() - from_bytes);
    return sound;
  }

  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_;
  std::string pending_;
  bool malformed_ = false;
};

bool IsGzip(std::string_view signature) { return signature.starts_with("\x1f\x8b"); }

bool HasUtf16Mark(std::string_view signature) {
  return signature.starts_with("\xff\xfe") || signature.starts_with("\xfe\xff");
}

Result<std::string> ReadAtLeast(ByteSource& source, size_t count) {
  std::string head;
  while (head.size() < count) {
    const size_t before = head.size();
    WARMSTONE_RETURN_IF_ERROR(source.AppendTo(head));
    if (head.size() == before) break;
  }
  return head;
}

}  // namespace

Result<std::string> Peek(std::unique_ptr<ByteSource>& source, size_t count) {
  Result<std::string> head = ReadAtLeast(*source, count);
  if (!head.ok()) return head;
  std::string start = head->substr(0, count);
  source = std::make_unique<PrefixedSource>(*std::move(head), std::move(source));
  return start;
}

Result<std::unique_ptr<ByteSource>> OpenBytes(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return LastError();
  std::unique_ptr<ByteSource> file = std::make_unique<FileSource>(descriptor);
  const Result<std::string> signature = Peek(file, kSignatureBytes);
  if (!signature.ok()) return signature.status();
  if (IsGzip(*signature)) {
    return InvalidArgument("compressed with gzip; decompress it, or compress it with zstd");
  }
  if (!ZstdSource::Recognizes(*signature)) return {std::move(file)};
  return {std::make_unique<ZstdSource>(std::move(file))};
}

Result<std::unique_ptr<ByteSource>> DecodeText(std::unique_ptr<ByteSource> bytes) {
  const Result<std::string> head = ReadAtLeast(*bytes, kSignatureBytes);
  if (!head.ok()) return head.status();
  const size_t skipped = head->starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
  bytes = std::make_unique<PrefixedSource>(head->substr(skipped), std::move(bytes));
  if (!HasUtf16Mark(*head)) return {std::move(bytes)};
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return ErrnoStatus("decoding UTF-16", errno);
  return {std::make_unique<Utf16Source>(std::move(bytes), converter)};
}

bool LooksEncoded(std::string_view start) {
  return IsGzip(start) || ZstdSource::Recognizes(start) || HasUtf16Mark(start) ||
         start.starts_with(kUtf8Mark);
}

}  // namespace warmstone
