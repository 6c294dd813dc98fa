// objdump comes with every compiler, and knows all of AVX-512, so no library need be linked.

#include "backend/native/listing.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <map>
#include <memory>
#include <vector>

#include "base/fail.hpp"

namespace jiffy::native {
namespace {

constexpr const char* kDisassembler =
    "objdump -D -b binary -m i386:x86-64 -M intel --no-show-raw-insn";
constexpr std::uint8_t kNoOperation = 0x90;

/// Each instruction, by its offset. Empty if there is no disassembler.
std::map<std::size_t, std::string> instructions_in(std::span<const std::uint8_t> bytes) {
  std::map<std::size_t, std::string> instructions;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0) {
    return instructions;
  }
  const std::string command = text("{} /dev/fd/{} 2>/dev/null", kDisassembler, fileno(file.get()));
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "re"), pclose);
  std::vector<char> buffer(512);
  while (output &&
         std::fgets(buffer.data(), static_cast<int>(buffer.size()), output.get()) != nullptr) {
    const std::string line = buffer.data();
    const std::size_t colon = line.find(":\t");
    if (colon == std::string::npos) continue;
    std::size_t offset = 0;
    std::from_chars(line.data() + line.find_first_not_of(' '), line.data() + colon, offset, 16);
    instructions[offset] = line.substr(colon + 2);
  }
  return instructions;
}

std::map<std::size_t, std::string> rows_of_bytes(std::span<const std::uint8_t> bytes,
                                                 std::span<const CodeRange> kernels) {
  constexpr std::size_t kRow = 24;
  std::map<std::size_t, std::string> rows;
  for (const auto [entry, end] : kernels) {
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
  // Constants, read as instructions, would run on into the first real one.
  std::vector<std::uint8_t> code(bytes.size(), kNoOperation);
  for (const auto [entry, end] : kernels) {
    std::ranges::copy(bytes.subspan(entry, end - entry), code.data() + entry);
  }
  std::string out;
  std::map<std::size_t, std::string> lines = instructions_in(code);
  if (lines.empty()) {
    out = "Install binutils to see these bytes as instructions.\n";
    lines = rows_of_bytes(bytes, kernels);
  }
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    out += text("kernel {}:\n", at);
    const auto end = lines.lower_bound(kernels[at].end);
    for (auto line = lines.lower_bound(kernels[at].entry); line != end; ++line) {
      out += text("{:6x}  {}", line->first, line->second);
    }
  }
  return out;
}

}  // namespace jiffy::native
