// objdump comes with every compiler, and knows all of AVX-512, so no library need be linked.

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <memory>
#include <vector>

#include "backend/native/machine.hpp"
#include "base/fail.hpp"

namespace jiffy::native {

std::map<std::size_t, std::string> instructions_in(std::span<const std::uint8_t> bytes,
                                                   std::span<const CodeRange> kernels) {
  constexpr const char* kDisassembler =
      "objdump -D -b binary -m i386:x86-64 -M intel --no-show-raw-insn";
  // Constants, read as instructions, would run on into the first real one.
  constexpr std::uint8_t kNoOperation = 0x90;
  std::vector<std::uint8_t> code(bytes.size(), kNoOperation);
  for (const CodeRange& range : kernels) {
    std::ranges::copy(bytes.subspan(range.entry, range.end - range.entry),
                      code.data() + range.entry);
  }
  std::map<std::size_t, std::string> instructions;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(code.data(), 1, code.size(), file.get()) != code.size() ||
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

}  // namespace jiffy::native
