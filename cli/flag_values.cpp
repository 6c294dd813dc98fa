#include "flag_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "arguments.hpp"
#include "jiffy/compile/backends.hpp"

namespace jiffy::cli {
namespace {

/// CLI11's own conversion reads "010" as 8, and "-1" as a large unsigned number.
std::optional<std::uint64_t> parse_digits(std::string_view text) {
  std::uint64_t number = 0;
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  return number;
}

/// Apple's library has no `from_chars` for a double before macOS 26.
std::optional<double> parse_real(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const bool is_decimal = text.find_first_of("xX") == std::string::npos;
  if (text.empty() || !is_decimal || end != text.c_str() + text.size()) return std::nullopt;
  return number;
}

[[noreturn]] void refuse_value(std::string_view text, std::string_view expected) {
  throw UsageError(fmt::format("'{}' is not {}", text, expected));
}

}  // namespace

std::uint64_t parse_whole(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> number = parse_digits(text);
  if (number && *number >= least && *number <= most) return *number;
  refuse_value(text, fmt::format("a whole number from {} to {}", least, most));
}

std::int64_t parse_count(std::string_view text, std::int64_t most) {
  return static_cast<std::int64_t>(parse_whole(text, 1, most));
}

double parse_rate(std::string_view text) {
  const std::optional<double> rate = parse_real(std::string(text));
  if (rate && std::isfinite(*rate) && *rate > 0) return *rate;
  refuse_value(text, "a positive number, such as 0.003");
}

double parse_seconds(std::string_view text) {
  const std::optional<double> seconds = parse_real(std::string(text));
  if (seconds && *seconds >= 0) return *seconds;
  refuse_value(text, "a number of seconds");
}

std::vector<std::string> parse_list(std::string_view text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter != ',') {
      parts.back() += letter;
    } else if (parts.back().ends_with('\\')) {
      parts.back().back() = ',';
    } else {
      parts.emplace_back();
    }
  }
  return parts;
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, text);
  if (found != choices.end()) return found - choices.begin();
  refuse_value(text, fmt::format("one of '{}'", fmt::join(choices, "', '")));
}

train::Precision parse_precision(std::string_view text) {
  const auto parse_dtype = [](std::string_view name) {
    constexpr std::array kDTypes = {float16, bfloat16, float32, float64};
    return kDTypes[parse_choice(name, {"float16", "bfloat16", "float32", "float64"})];
  };
  const std::vector<std::string> parts = parse_list(text);
  if (parts.size() > 2) refuse_value(text, "one dtype or two");
  return {.values = parse_dtype(parts.front()), .gradients = parse_dtype(parts.back())};
}

std::string parse_backend(std::string_view text) {
  // Not from `backends()`, which would load every GPU's driver.
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::vector<std::string> names = {"native", "cc", "reference", "cuda", "opencl"};
  return names[parse_choice(text.substr(0, colon), names)] + std::string(text.substr(colon));
}

std::string parse_path(const std::string& text, std::string_view extension) {
  if (text.ends_with(extension)) return text;
  refuse_value(text, fmt::format("a name that ends in {}", extension));
}

}  // namespace jiffy::cli
