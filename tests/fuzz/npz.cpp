#include <string>
#include <vector>

#include "harness/input.hpp"
#include "io/little_endian.hpp"
#include "io/zip.hpp"
#include "jiffy/base/error.hpp"

namespace jiffy::fuzz {
namespace {

std::uint64_t actual_crc(const io::InputFile& file, const io::ZipMember& member) {
  io::ZipMemberStream stream(file, member);
  std::vector<std::byte> contents(member.size);
  try {
    stream.read(contents);
  } catch (const Error&) {
    return stream.crc();
  }
  return member.crc;
}

/// A fuzzer cannot guess a CRC, so without this no changed member would be read to its end.
std::string with_right_crcs(const std::string& path, std::string archive) {
  constexpr std::size_t kCrcField = 16;
  const io::InputFile file(path);
  for (const io::ZipMember& member : io::read_zip_directory(file)) {
    const std::string claimed = io::to_little_endian(member.crc, 4);
    for (std::size_t at = archive.find(io::zip::kDirectoryEntry);
         at != std::string::npos && at + kCrcField < archive.size();
         at = archive.find(io::zip::kDirectoryEntry, at + 1)) {
      if (archive.substr(at + kCrcField, 4) != claimed) continue;
      archive.replace(at + kCrcField, 4, io::to_little_endian(actual_crc(file, member), 4));
      break;
    }
  }
  return archive;
}

}  // namespace
}  // namespace jiffy::fuzz

namespace fuzz = jiffy::fuzz;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string archive(fuzz::text_of(data, size));
  const std::string path = fuzz::file_holding("input.npz", archive);
  fuzz::read_tensors(path);
  std::string repaired;
  try {
    repaired = fuzz::with_right_crcs(path, archive);
  } catch (const jiffy::Error&) {
    return 0;
  }
  if (repaired != archive) fuzz::read_tensors(fuzz::file_holding("input.npz", repaired));
  return 0;
}
