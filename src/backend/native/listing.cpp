#include "backend/native/listing.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"

namespace jiffy::native {
namespace {

std::map<std::size_t, std::string> rows_of_bytes(std::span<const std::uint8_t> bytes,
                                                 std::span<const CodeRange> kernels) {
  constexpr std::size_t kRow = 24;
  std::map<std::size_t, std::string> rows;
  for (const auto& [entry, end, kind, number] : kernels) {
    for (std::size_t first = entry; first < end; first += kRow) {
      for (const std::uint8_t byte : bytes.subspan(first, std::min(kRow, end - first))) {
        rows[first] += text("{:02x} ", byte);
      }
      rows[first].back() = '\n';
    }
  }
  return rows;
}

}  // namespace

std::string disassemble(std::span<const std::uint8_t> bytes, std::span<const CodeRange> kernels) {
  if (kernels.empty()) return "";
  std::string out;
  std::map<std::size_t, std::string> lines = instructions_in(bytes, kernels);
  if (lines.empty()) {
    out = "Install binutils to see these bytes as instructions.\n";
    lines = rows_of_bytes(bytes, kernels);
  }
  for (const CodeRange& range : kernels) {
    out += text("{} {}:\n", range.kind, range.number);
    const auto end = lines.lower_bound(range.end);
    for (auto line = lines.lower_bound(range.entry); line != end; ++line) {
      out += text("{:6x}  {}", line->first, line->second);
    }
  }
  return out;
}

}  // namespace jiffy::native
