#include "io/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace jiffy::io {
namespace {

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
    case Z_OK: return count;
    case Z_BUF_ERROR: refuse(path(), "truncated: the gzip data ends early");
    case Z_ERRNO: refuse_with_errno(path(), "read");
    case Z_MEM_ERROR: refuse(path(), "cannot read: out of memory");
    default: refuse(path(), "the gzip data is corrupt");
  }
}

}  // namespace jiffy::io
