#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string>

#include "io/little_endian.hpp"
#include "io/zip.hpp"

namespace jiffy::io {
namespace {

using Parts = std::initializer_list<std::span<const std::byte>>;

/// 4.5, which brought zip64.
constexpr std::uint64_t kZipVersion = 45;

std::string u16(std::uint64_t number) { return to_little_endian(number, 2); }
std::string u32(std::uint64_t number) { return to_little_endian(number, 4); }
std::string u64(std::uint64_t number) { return to_little_endian(number, 8); }

std::string deflated(Parts parts) {
  constexpr int kUsualMemory = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, kUsualMemory,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, deflateEnd);
  std::string output;
  const auto feed = [&](std::span<const std::byte> piece, int flush) {
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(piece.data()));
    stream.avail_in = static_cast<uInt>(piece.size());
    std::array<char, 1 << 14> buffer;
    do {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = buffer.size();
      deflate(&stream, flush);
      output.append(buffer.data(), buffer.size() - stream.avail_out);
    } while (stream.avail_out == 0);
  };
  for (const std::span<const std::byte> part : parts) {
    for (std::size_t at = 0; at < part.size(); at += zip::kLargestPiece) {
      feed(part.subspan(at, std::min(zip::kLargestPiece, part.size() - at)), Z_NO_FLUSH);
    }
  }
  feed({}, Z_FINISH);
  return output;
}

/// What a local header and a directory entry have in common.
std::string shared_fields(const ZipMember& member) {
  constexpr std::uint64_t kNameIsUtf8 = 1 << 11;
  // The first of January 1980, as NumPy writes, so that equal tensors make equal files.
  constexpr std::uint64_t kDate = 1 << 5 | 1;
  return u16(kZipVersion) + u16(kNameIsUtf8) + u16(member.method) + u16(0) + u16(kDate) +
         u32(member.crc) + u32(zip::kSee64) + u32(zip::kSee64) + u16(member.name.size());
}

std::string wide_fields(const std::string& values) {
  return u16(zip::kExtra64) + u16(values.size()) + values;
}

std::string local_header(const ZipMember& member) {
  const std::string extra = wide_fields(u64(member.size) + u64(member.stored_size));
  return std::string(zip::kLocalHeader) + shared_fields(member) + u16(extra.size()) + member.name +
         extra;
}

std::string directory_entry(const ZipMember& member) {
  const std::string extra =
      wide_fields(u64(member.size) + u64(member.stored_size) + u64(member.header_offset));
  const std::string no_comment_disk_or_attributes(10, '\0');
  return std::string(zip::kDirectoryEntry) + u16(kZipVersion) + shared_fields(member) +
         u16(extra.size()) + no_comment_disk_or_attributes + u32(zip::kSee64) + member.name + extra;
}

}  // namespace

void ZipWriter::add(const std::string& name, Parts parts, bool compress) {
  ZipMember member{.name = name,
                   .method = compress ? zip::kDeflated : zip::kStored,
                   .header_offset = file_.size()};
  for (const std::span<const std::byte> part : parts) {
    // Given no buffer, crc32 starts again.
    if (part.empty()) continue;
    member.crc = crc32_z(member.crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
    member.size += part.size();
  }
  std::string compressed;
  try {
    if (compress) compressed = deflated(parts);
  } catch (const std::bad_alloc&) {
    refuse(file_.path(), "out of memory while compressing {} bytes", member.size);
  }
  member.stored_size = compress ? compressed.size() : member.size;
  file_.write(local_header(member));
  if (compress) {
    file_.write(compressed);
  } else {
    for (const std::span<const std::byte> part : parts) file_.write(part);
  }
  directory_ += directory_entry(member);
  ++count_;
}

void ZipWriter::commit() {
  const std::uint64_t offset = file_.size();
  const std::uint64_t size = directory_.size();
  const std::string first_disk = u32(0);
  std::string end;
  // NumPy knows an empty archive only by the plain end record at its start.
  if (count_ > 0) {
    const std::string fields = u16(kZipVersion) + u16(kZipVersion) + first_disk + first_disk +
                               u64(count_) + u64(count_) + u64(size) + u64(offset);
    end += std::string(zip::kEnd64) + u64(fields.size()) + fields;
    end += std::string(zip::kEnd64Locator) + first_disk + u64(offset + size) + u32(1);
  }
  const std::string count = u16(std::min<std::uint64_t>(count_, 0xFFFF));
  end += std::string(zip::kEnd) + first_disk + count + count + u32(std::min(size, zip::kSee64)) +
         u32(std::min(offset, zip::kSee64)) + u16(0);
  file_.write(directory_ + end);
  file_.commit();
}

}  // namespace jiffy::io
