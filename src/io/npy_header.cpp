#include "io/npy_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <system_error>
#include <utility>
#include <vector>

namespace jiffy::io {
namespace {

constexpr std::array<std::pair<DType, std::string_view>, 14> kNumpyTypeCodes = {{
    {bool_, "b1"},
    {int8, "i1"},
    {int16, "i2"},
    {int32, "i4"},
    {int64, "i8"},
    {uint8, "u1"},
    {uint16, "u2"},
    {uint32, "u4"},
    {uint64, "u8"},
    {float16, "f2"},
    {float32, "f4"},
    {float64, "f8"},
    {complex64, "c8"},
    {complex128, "c16"},
}};

/// Reads the few Python literals that a header has.
class LiteralReader {
 public:
  LiteralReader(const std::string& place, std::string_view text) : place_(place), rest_(text) {}

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(quote(token));
  }

  void expect_end() {
    skip_spaces();
    if (!rest_.empty()) fail("nothing more");
  }

  /// Calls `item` for each thing in a list that is parted by commas.
  template <class Item>
  void items(std::string_view opening, std::string_view closing, Item item) {
    expect(opening);
    while (!take(closing)) {
      item();
      if (take(",")) continue;
      expect(closing);
      return;
    }
  }

  std::string_view string() {
    const char mark = take("'") ? '\'' : take("\"") ? '"' : '\0';
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != mark) end += rest_[end] == '\\' ? 2 : 1;
    if (mark == '\0' || end >= rest_.size()) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    if (take("False")) return false;
    fail("True or False");
  }

  std::int64_t extent() {
    skip_spaces();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail("an extent from 0 to 2^63");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    // Python 2 marked its long integers.
    take("L");
    return value;
  }

  /// Passes the rest of a list whose "[" has been taken.
  void skip_list() {
    for (int depth = 1; depth > 0;) {
      skip_spaces();
      if (rest_.empty()) fail("']'");
      if (rest_.front() == '\'' || rest_.front() == '"') {
        string();
        continue;
      }
      if (rest_.front() == '[') ++depth;
      if (rest_.front() == ']') --depth;
      rest_.remove_prefix(1);
    }
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    refuse(place_, "the .npy header should have {} where it has {}", wanted,
           quote(rest_.substr(0, rest_.find_last_not_of(" \n") + 1)));
  }

  const std::string& place_;
  std::string_view rest_;
};

std::string obstacle_of(std::string_view code) {
  if (code.starts_with('O')) {
    return "holds pickled Python objects, which are never loaded; save an array of numbers";
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    return "holds strings; save their numbers instead, from numpy.unique(a, return_inverse=True)";
  }
  return fmt::format("has NumPy's dtype {}, which Jiffy lacks; convert it with astype",
                     quote(code));
}

void parse_descr(LiteralReader& reader, NpyHeader& header) {
  if (reader.take("[")) {
    reader.skip_list();
    header.entry.obstacle = "has a structured dtype; save each field as an array of its own";
    return;
  }
  std::string_view code = reader.string();
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const auto& [dtype, known] : kNumpyTypeCodes) {
    if (known == code) header.entry.dtype = dtype;
  }
  if (!header.entry.dtype) header.entry.obstacle = obstacle_of(code);
}

}  // namespace

NpyHeader parse_npy_header(const std::string& place, std::string_view text) {
  LiteralReader reader(place, text);
  NpyHeader header;
  std::vector<std::string_view> missing = {"descr", "fortran_order", "shape"};
  reader.items("{", "}", [&] {
    const std::string_view key = reader.string();
    if (std::erase(missing, key) == 0) {
      refuse(place, "the .npy header has an unknown or repeated key, {}", quote(key));
    }
    reader.expect(":");
    if (key == "descr") {
      parse_descr(reader, header);
    } else if (key == "fortran_order") {
      header.fortran_order = reader.boolean();
    } else {
      reader.items("(", ")", [&] { header.entry.shape.push_back(reader.extent()); });
    }
  });
  reader.expect_end();
  if (!missing.empty()) refuse(place, "the .npy header lacks {}", quote(missing.front()));
  if (header.entry.shape.size() > kMostAxes) {
    refuse(place, "the array has {} axes, over the limit of {}", header.entry.shape.size(),
           kMostAxes);
  }
  return header;
}

std::string format_npy_header(const std::string& place, const Shape& shape, DType dtype) {
  for (const auto& [known, code] : kNumpyTypeCodes) {
    if (known != dtype) continue;
    return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                       size_of(dtype) == 1 ? '|' : '<', code,
                       fmt::join(shape.begin(), shape.end(), ", "), shape.size() == 1 ? "," : "");
  }
  refuse(place, "NumPy has no {}; convert it with astype(x, float32), or use a .safetensors file",
         to_string(dtype));
}

}  // namespace jiffy::io
