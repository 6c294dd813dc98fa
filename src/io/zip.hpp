#pragma once

#include <zlib.h>
// With its prefix, zlib would rename Jiffy's function too.
#undef compress

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.hpp"
#include "io/replacement.hpp"

// As much of zip as NumPy uses. An archive is its members, each a local header and its data; then
// a directory that describes them all again; then an end record that locates the directory. Where a
// field of 4 bytes is all ones, a zip64 record or extra field holds the value in 8. It is written
// here, over zlib, so that a program that links Jiffy needs no other library.

namespace jiffy::io {

namespace zip {

inline constexpr std::string_view kLocalHeader = "PK\3\4";
inline constexpr std::string_view kDirectoryEntry = "PK\1\2";
inline constexpr std::string_view kEnd = "PK\5\6";
inline constexpr std::string_view kEnd64 = "PK\6\6";
inline constexpr std::string_view kEnd64Locator = "PK\6\7";
inline constexpr std::uint64_t kSee64 = 0xFFFF'FFFF;
inline constexpr std::uint64_t kExtra64 = 1;
inline constexpr std::uint64_t kStored = 0;
inline constexpr std::uint64_t kDeflated = 8;
/// zlib counts in 32 bits, so it is given no more than this at once.
inline constexpr std::size_t kLargestPiece = std::size_t{1} << 30;

}  // namespace zip

struct ZipMember {
  std::string name;
  std::uint64_t method = zip::kStored;
  std::uint64_t crc = 0;
  std::uint64_t size = 0;
  std::uint64_t stored_size = 0;
  std::uint64_t header_offset = 0;
  std::uint64_t data_offset = 0;
};

/// The members lie within the file and do not overlap, and none claims more than deflate can give.
std::vector<ZipMember> read_zip_directory(const InputFile& file);

/// A member's contents from start to end. Reading its last byte checks its CRC.
class ZipMemberStream {
 public:
  ZipMemberStream(const InputFile& file, const ZipMember& member);
  ZipMemberStream(const ZipMemberStream&) = delete;
  ZipMemberStream& operator=(const ZipMemberStream&) = delete;
  ~ZipMemberStream();

  /// Fills `bytes`, which may be no more than are left.
  void read(std::span<std::byte> bytes);
  /// Of what has been read.
  std::uint64_t crc() const { return crc_; }

 private:
  void read_stored(std::span<std::byte> bytes);
  void read_deflated(std::span<std::byte> bytes);

  const InputFile& file_;
  const ZipMember& member_;
  std::uint64_t stored_read_ = 0;
  std::uint64_t size_read_ = 0;
  uLong crc_ = 0;
  z_stream inflater_{};
  std::vector<std::byte> input_;
};

/// Always writes zip64's records, so that an archive past 4 GiB takes no path of its own.
class ZipWriter {
 public:
  explicit ZipWriter(const std::string& path) : file_(path) {}

  /// Adds a member whose contents are the parts, one after another. The name must be UTF-8.
  void add(const std::string& name, std::initializer_list<std::span<const std::byte>> parts,
           bool compress);
  void commit();

 private:
  ReplacementFile file_;
  std::string directory_;
  std::uint64_t count_ = 0;
};

}  // namespace jiffy::io
