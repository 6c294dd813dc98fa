#include "io/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace jiffy::io {
namespace {

/// Gzip data may expand this many times, or else to `kAlwaysAllowed` bytes.
constexpr double kMostExpansion = 200;
constexpr double kAlwaysAllowed = 1 << 26;
/// This much shows how the rest will expand.
constexpr std::uint64_t kExpansionSample = 1 << 24;

gzFile open_stream(const InputFile& file) {
  // zlib closes the descriptor that it is given.
  const int copy = ::fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
  gzFile stream = gzdopen(copy, "rb");
  if (stream == nullptr) {
    const Descriptor unused(copy);
    refuse_with_errno(file.path(), "open");
  }
  gzbuffer(stream, 1 << 16);
  return stream;
}

}  // namespace

InputStream::InputStream(const std::string& path)
    : file_(path), stream_(open_stream(file_), gzclose) {}

std::size_t InputStream::read(std::span<std::byte> bytes) {
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), stream_.get());
  int status = Z_OK;
  gzerror(stream_.get(), &status);
  switch (status) {
    case Z_OK: break;
    case Z_BUF_ERROR: refuse(path(), "truncated: the gzip data ends early");
    case Z_ERRNO: refuse_with_errno(path(), "read");
    case Z_MEM_ERROR: refuse(path(), "cannot read: out of memory");
    default: refuse(path(), "the gzip data is corrupt");
  }
  size_read_ += count;
  check_expansion();
  return count;
}

void InputStream::check_expansion() const {
  if (size_read_ < kExpansionSample || stored_size() == 0) return;
  const double expansion =
      static_cast<double>(size_read_) / static_cast<double>(gzoffset(stream_.get()));
  if (expansion > kMostExpansion &&
      expansion * static_cast<double>(stored_size()) > kAlwaysAllowed) {
    refuse(path(),
           "the gzip data expands more than {} times; if that is meant, decompress it first",
           kMostExpansion);
  }
}

}  // namespace jiffy::io
