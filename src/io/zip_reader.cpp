#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "io/little_endian.hpp"
#include "io/zip.hpp"

namespace jiffy::io {
namespace {

constexpr std::uint64_t kLongestZipDirectory = 100'000'000;
/// At best, two bits of deflate stand for 258 bytes.
constexpr std::uint64_t kGreatestDeflation = 1032;

/// A record's fields, taken in order.
class ZipFields {
 public:
  ZipFields(const std::string& path, std::string_view bytes) : path_(path), rest_(bytes) {}

  std::size_t left() const { return rest_.size(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) refuse(path_, "corrupt: a zip record is cut short");
    const std::string_view field = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return field;
  }

  std::uint64_t number(std::size_t width) { return from_little_endian(take(width)); }

  void expect(std::string_view signature) {
    if (take(signature.size()) != signature) {
      refuse(path_, "corrupt: a zip record is not where the archive says");
    }
  }

 private:
  const std::string& path_;
  std::string_view rest_;
};

void check_within(const InputFile& file, std::uint64_t offset, std::uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) {
    refuse(file.path(), "truncated: the archive needs {} bytes at byte {}, but has only {} in all",
           size, offset, file.size());
  }
}

std::string read_record(const InputFile& file, std::uint64_t offset, std::uint64_t size) {
  check_within(file, offset, size);
  std::string bytes(size, '\0');
  file.read_at(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

struct ZipDirectory {
  std::uint64_t count = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

ZipDirectory follow_locator(const InputFile& file, std::string_view locator) {
  const std::string record = read_record(file, from_little_endian(locator.substr(8, 8)), 56);
  ZipFields end(file.path(), record);
  end.expect(zip::kEnd64);
  end.take(28);  // Its size, versions, disks, and the count on this disk.
  return {.count = end.number(8), .size = end.number(8), .offset = end.number(8)};
}

ZipDirectory find_directory(const InputFile& file) {
  constexpr std::size_t kLocatorSize = 20;
  constexpr std::size_t kEndSize = 22;
  constexpr std::size_t kLongestComment = 65'535;
  const auto size = std::min<std::uint64_t>(file.size(), kLocatorSize + kEndSize + kLongestComment);
  const std::string last_bytes = read_record(file, file.size() - size, size);
  const std::string_view tail = last_bytes;
  const std::size_t at =
      size < kEndSize ? std::string_view::npos : tail.rfind(zip::kEnd, size - kEndSize);
  if (at == std::string_view::npos) {
    refuse(file.path(), "truncated, or not an .npz file: it does not end as a zip archive does");
  }
  if (at >= kLocatorSize && tail.substr(at - kLocatorSize).starts_with(zip::kEnd64Locator)) {
    return follow_locator(file, tail.substr(at - kLocatorSize));
  }
  ZipFields end(file.path(), tail.substr(at));
  end.take(10);  // The signature, disks, and the count on this disk.
  return {.count = end.number(2), .size = end.number(4), .offset = end.number(4)};
}

void read_wide_fields(const std::string& path, std::string_view extras, ZipMember& member) {
  for (ZipFields fields(path, extras); fields.left() >= 4;) {
    const std::uint64_t kind = fields.number(2);
    ZipFields extra(path, fields.take(fields.number(2)));
    if (kind != zip::kExtra64) continue;
    for (std::uint64_t* value : {&member.size, &member.stored_size, &member.header_offset}) {
      if (*value == zip::kSee64) *value = extra.number(8);
    }
  }
}

ZipMember read_directory_entry(const std::string& path, ZipFields& fields) {
  ZipMember member;
  fields.expect(zip::kDirectoryEntry);
  fields.take(4);  // Versions.
  const bool encrypted = (fields.number(2) & 1) != 0;
  member.method = fields.number(2);
  fields.take(4);  // The time and date.
  member.crc = fields.number(4);
  member.stored_size = fields.number(4);
  member.size = fields.number(4);
  const std::uint64_t name_size = fields.number(2);
  const std::uint64_t extras_size = fields.number(2);
  const std::uint64_t comment_size = fields.number(2);
  fields.take(8);  // The disk and attributes.
  member.header_offset = fields.number(4);
  member.name = fields.take(name_size);
  read_wide_fields(path, fields.take(extras_size), member);
  fields.take(comment_size);
  if (encrypted) refuse(path, "member {} is encrypted", quote(member.name));
  if (member.method != zip::kStored && member.method != zip::kDeflated) {
    refuse(path, "member {} uses zip method {}; only stored and deflated ones can be read",
           quote(member.name), member.method);
  }
  return member;
}

/// The local header's own sizes may be missing, so only the directory's are used.
void locate_data(const InputFile& file, ZipMember& member) {
  constexpr std::size_t kHeaderSize = 30;
  const std::string record = read_record(file, member.header_offset, kHeaderSize);
  ZipFields header(file.path(), record);
  header.expect(zip::kLocalHeader);
  header.take(22);
  const std::uint64_t name_offset = member.header_offset + kHeaderSize;
  const std::uint64_t name_size = header.number(2);
  // No CRC covers a name, so its two copies are the only check on it.
  if (read_record(file, name_offset, name_size) != member.name) {
    refuse(file.path(), "corrupt: member {} has another name in its header", quote(member.name));
  }
  member.data_offset = name_offset + name_size + header.number(2);
  check_within(file, member.data_offset, member.stored_size);
  if (member.method == zip::kStored ? member.size != member.stored_size
                                    : member.size / kGreatestDeflation > member.stored_size) {
    refuse(file.path(), "corrupt: member {} claims {} bytes, which its {} cannot hold",
           quote(member.name), member.size, member.stored_size);
  }
}

}  // namespace

std::vector<ZipMember> read_zip_directory(const InputFile& file) {
  const ZipDirectory directory = find_directory(file);
  if (directory.size > kLongestZipDirectory) {
    refuse(file.path(), "the zip directory would take {} bytes, over the limit of {}",
           directory.size, kLongestZipDirectory);
  }
  const std::string entries = read_record(file, directory.offset, directory.size);
  std::vector<ZipMember> members;
  for (ZipFields fields(file.path(), entries); fields.left() > 0;) {
    members.push_back(read_directory_entry(file.path(), fields));
  }
  if (members.size() != directory.count) {
    refuse(file.path(), "corrupt: the archive counts {} members, but lists {}", directory.count,
           members.size());
  }
  // Members that shared their data could add up to any size.
  std::ranges::sort(members, {}, &ZipMember::header_offset);
  std::uint64_t taken = 0;
  for (ZipMember& member : members) {
    if (member.header_offset < taken) {
      refuse(file.path(), "corrupt: member {} overlaps another", quote(member.name));
    }
    locate_data(file, member);
    taken = member.data_offset + member.stored_size;
  }
  return members;
}

ZipMemberStream::ZipMemberStream(const InputFile& file, const ZipMember& member)
    : file_(file), member_(member) {
  if (member.method == zip::kDeflated && inflateInit2(&inflater_, -MAX_WBITS) != Z_OK) {
    refuse(file.path(), "cannot read: out of memory");
  }
}

ZipMemberStream::~ZipMemberStream() {
  if (member_.method == zip::kDeflated) inflateEnd(&inflater_);
}

void ZipMemberStream::read(std::span<std::byte> bytes) {
  // Given no buffer, crc32 starts again.
  if (bytes.empty()) return;
  if (member_.method == zip::kDeflated) {
    read_deflated(bytes);
  } else {
    read_stored(bytes);
  }
  crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  size_read_ += bytes.size();
  if (size_read_ == member_.size && crc_ != member_.crc) {
    refuse(file_.path(), "corrupt: member {} fails its CRC", quote(member_.name));
  }
}

void ZipMemberStream::read_stored(std::span<std::byte> bytes) {
  file_.read_at(member_.data_offset + stored_read_, bytes);
  stored_read_ += bytes.size();
}

void ZipMemberStream::read_deflated(std::span<std::byte> bytes) {
  constexpr std::uint64_t kInputPiece = 1 << 16;
  while (!bytes.empty()) {
    if (inflater_.avail_in == 0) {
      input_.resize(std::min(kInputPiece, member_.stored_size - stored_read_));
      read_stored(input_);
      inflater_.next_in = reinterpret_cast<Bytef*>(input_.data());
      inflater_.avail_in = static_cast<uInt>(input_.size());
    }
    const std::size_t room = std::min(bytes.size(), zip::kLargestPiece);
    inflater_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    inflater_.avail_out = static_cast<uInt>(room);
    const int status = inflate(&inflater_, Z_NO_FLUSH);
    bytes = bytes.subspan(room - inflater_.avail_out);
    if (status == Z_MEM_ERROR) refuse(file_.path(), "cannot read: out of memory");
    if (status != Z_OK && (status != Z_STREAM_END || !bytes.empty())) {
      refuse(file_.path(), "corrupt: member {} cannot be inflated", quote(member_.name));
    }
  }
}

}  // namespace jiffy::io
