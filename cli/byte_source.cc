#include "cli/byte_source.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstdint>
#include <string_view>
#include <system_error>
#include <utility>

#include "util/coding.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr size_t kSignatureBytes = 4;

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

void AppendUtf8(std::string& out, uint32_t code_point) {
  if (code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  int continuations = 1;
  if (code_point >= 0x800) ++continuations;
  if (code_point >= 0x10000) ++continuations;
  out.push_back(static_cast<char>((0xff80U >> continuations) | code_point >> (6 * continuations)));
  while (continuations-- > 0) {
    out.push_back(static_cast<char>(0x80U | (code_point >> (6 * continuations) & 0x3fU)));
  }
}

class Utf16Source final : public ByteSource {
 public:
  Utf16Source(std::unique_ptr<ByteSource> source, bool big_endian)
      : source_(std::move(source)), big_endian_(big_endian) {}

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
  static constexpr uint32_t kSurrogateMask = 0xfc00;
  static constexpr uint32_t kHighSurrogate = 0xd800;
  static constexpr uint32_t kLowSurrogate = 0xdc00;

  uint32_t UnitAt(size_t offset) const {
    const auto unit = LoadFixed<uint16_t>(&pending_[offset]);
    return big_endian_ ? __builtin_bswap16(unit) : unit;
  }

  // Leaves an incomplete character pending.
  bool Convert(std::string& out) {
    size_t offset = 0;
    for (; offset + 2 <= pending_.size(); offset += 2) {
      uint32_t code_point = UnitAt(offset);
      if ((code_point & kSurrogateMask) == kLowSurrogate) return false;
      if ((code_point & kSurrogateMask) == kHighSurrogate) {
        if (offset + 4 > pending_.size()) break;
        offset += 2;
        const uint32_t low = UnitAt(offset);
        if ((low & kSurrogateMask) != kLowSurrogate) return false;
        code_point = 0x10000 + ((code_point - kHighSurrogate) << 10) + (low - kLowSurrogate);
      }
      AppendUtf8(out, code_point);
    }
    pending_.erase(0, offset);
    return true;
  }

  std::unique_ptr<ByteSource> source_;
  const bool big_endian_;
  std::string pending_;
  bool malformed_ = false;
};

// Without a byte-order mark, UTF-16 shows in the zero half of its first two, ASCII, characters.
bool ZerosAlternate(std::string_view signature, size_t first_zero) {
  if (signature.size() < kSignatureBytes) return false;
  for (size_t i = 0; i < kSignatureBytes; ++i) {
    if ((signature[i] == '\0') != (i % 2 == first_zero)) return false;
  }
  return true;
}

bool IsGzip(std::string_view signature) { return signature.starts_with("\x1f\x8b"); }

bool IsUtf16(std::string_view signature, bool big_endian) {
  return signature.starts_with(big_endian ? "\xfe\xff" : "\xff\xfe") ||
         ZerosAlternate(signature, big_endian ? 0 : 1);
}

}  // namespace

Result<std::string> Peek(std::unique_ptr<ByteSource>& source, size_t count) {
  std::string head;
  while (head.size() < count) {
    const size_t before = head.size();
    WARMSTONE_RETURN_IF_ERROR(source->AppendTo(head));
    if (head.size() == before) break;
  }
  std::string start = head.substr(0, count);
  source = std::make_unique<PrefixedSource>(std::move(head), std::move(source));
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
  const Result<std::string> signature = Peek(bytes, kSignatureBytes);
  if (!signature.ok()) return signature.status();
  const bool big_endian = IsUtf16(*signature, true);
  if (!big_endian && !IsUtf16(*signature, false)) return {std::move(bytes)};
  return {std::make_unique<Utf16Source>(std::move(bytes), big_endian)};
}

bool LooksEncoded(std::string_view start) {
  return IsGzip(start) || ZstdSource::Recognizes(start) || IsUtf16(start, true) ||
         IsUtf16(start, false);
}

}  // namespace warmstone
