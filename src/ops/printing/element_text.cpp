#include "ops/printing/element_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>

#include "base/fail.hpp"
#include "graph/scalar.hpp"
#include "jiffy/ops/dtypes.hpp"

namespace jiffy::detail {
namespace {

constexpr int kMaxDecimals = 8;

double exact_value(Bits element, DType dtype) {
  return from_bits<double>(graph::convert_bits(element, dtype, float64));
}

double rounded_to(DType dtype, double value) {
  return exact_value(graph::convert_bits(to_bits(value), float64, dtype), dtype);
}

/// The power of ten from which a dtype's floats no longer hold every digit of a whole number.
double precision_limit(DType dtype) {
  return std::pow(10.0, std::floor(-std::log10(finfo(dtype).eps)));
}

/// A magnitude, as `d.ddd` times a power of ten.
struct Decimal {
  /// From `to_chars`, given no precision or one.
  template <class Float, class... Precision>
  static Decimal of(Float magnitude, Precision... decimals) {
    std::array<char, 32> buffer{};
    char* first = buffer.data();
    char* last = std::to_chars(first, first + buffer.size(), magnitude,
                               std::chars_format::scientific, decimals...)
                     .ptr;
    char* mark = std::find(first, last, 'e');
    Decimal result{{first, mark}, std::stoi(std::string(mark + 1, last))};
    std::erase(result.digits, '.');
    return result;
  }

  /// How many digits follow the point, in scientific notation or in positional.
  int decimals(bool is_scientific) const {
    return static_cast<int>(digits.size()) - 1 - (is_scientific ? 0 : exponent);
  }

  Decimal trimmed() const {
    const std::size_t last = digits.find_last_not_of('0');
    return {digits.substr(0, last == std::string::npos ? 1 : last + 1), exponent};
  }

  std::string digits;
  int exponent = 0;
};

/// The fewest digits that read back as the same number.
Decimal shortest_decimal(double magnitude, DType dtype) {
  if (dtype == float64) return Decimal::of(magnitude);
  if (dtype == float32) return Decimal::of(static_cast<float>(magnitude));
  for (int decimals = 0;; ++decimals) {
    const Decimal nearest = Decimal::of(magnitude, decimals);
    const int shift = nearest.exponent - decimals;
    const double unit = std::pow(10.0, std::abs(shift));
    // The gap above a power of two is the wider, so the next number up may do if the nearest fails.
    for (const int digits : {std::stoi(nearest.digits), std::stoi(nearest.digits) + 1}) {
      const double candidate = shift < 0 ? digits / unit : digits * unit;
      if (rounded_to(dtype, candidate) == magnitude) {
        return Decimal::of(candidate, decimals).trimmed();
      }
    }
  }
}

/// A finite number's text, in the pieces that line up.
struct FloatPieces {
  FloatPieces(double value, const Decimal& decimal, bool is_scientific)
      : exponent(is_scientific ? decimal.exponent : 0) {
    const int place = decimal.exponent - exponent;
    std::string digits(static_cast<std::size_t>(std::max(-place, 0)), '0');
    digits += decimal.digits;
    const auto point = static_cast<std::size_t>(std::max(place, 0)) + 1;
    digits.resize(std::max(digits.size(), point), '0');
    whole = (std::signbit(value) ? "-" : "") + digits.substr(0, point);
    fraction = digits.substr(point);
  }

  /// With its sign, and at least two digits.
  std::string exponent_text(std::size_t width = 0) const {
    return text("{:+0{}}", exponent, std::max<std::size_t>(width, 3));
  }

  /// With the sign.
  std::string whole;
  std::string fraction;
  int exponent;
};

std::string non_finite_text(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

bool needs_exponents(std::span<const double> values, DType dtype) {
  double smallest = std::numeric_limits<double>::infinity();
  double largest = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  return largest >= std::min(precision_limit(dtype), 1e8) || smallest < rounded_to(dtype, 1e-4) ||
         rounded_to(dtype, largest / smallest) > 1000;
}

/// One notation for an array's floats, with room in each piece for the longest.
class FloatColumn {
 public:
  FloatColumn(std::span<const double> values, DType dtype)
      : dtype_(dtype), is_scientific_(needs_exponents(values, dtype)) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      const FloatPieces pieces = pieces_of(value, 0);
      decimals_ = std::max(decimals_, pieces.fraction.size());
      exponent_width_ = std::max(exponent_width_, pieces.exponent_text().size());
    }
  }

  /// Padded on the right only.
  std::string text_of(double value) const {
    if (!std::isfinite(value)) return non_finite_text(value);
    const FloatPieces pieces = pieces_of(value, is_scientific_ ? static_cast<int>(decimals_) : 0);
    if (!is_scientific_) return text("{}.{:<{}}", pieces.whole, pieces.fraction, decimals_);
    return text("{}.{:0<{}}e{}", pieces.whole, pieces.fraction, decimals_,
                pieces.exponent_text(exponent_width_));
  }

 private:
  /// Digits beyond those that are needed are the number's own, and not zeros.
  FloatPieces pieces_of(double value, int least_decimals) const {
    const double magnitude = std::abs(value);
    const Decimal shortest = shortest_decimal(magnitude, dtype_);
    const int needed = std::max(shortest.decimals(is_scientific_), 0);
    const int extra = std::clamp(needed, least_decimals, kMaxDecimals) - needed;
    if (extra == 0) return {value, shortest, is_scientific_};
    return {value, Decimal::of(magnitude, shortest.decimals(true) + extra).trimmed(),
            is_scientific_};
  }

  DType dtype_;
  bool is_scientific_;
  std::size_t decimals_ = 0;
  std::size_t exponent_width_ = 0;
};

std::string float_scalar_text(double value, DType dtype) {
  if (!std::isfinite(value)) return non_finite_text(value);
  const double magnitude = std::abs(value);
  const double limit = dtype == float64 ? 1e16 : precision_limit(dtype);
  const bool is_scientific = value != 0 && (magnitude < 1e-4 || magnitude >= limit);
  const FloatPieces pieces(value, shortest_decimal(magnitude, dtype), is_scientific);
  if (!is_scientific) return pieces.whole + "." + (pieces.fraction.empty() ? "0" : pieces.fraction);
  return text("{}{}{}e{}", pieces.whole, pieces.fraction.empty() ? "" : ".", pieces.fraction,
              pieces.exponent_text());
}

/// As Python writes one: whole parts have no point, and a real part of +0 is left out.
std::string complex_scalar_text(double real, double imag, DType part) {
  const auto text_of = [&](double value) {
    const std::string word = float_scalar_text(value, part);
    return word.ends_with(".0") ? word.substr(0, word.size() - 2) : word;
  };
  std::string turned = text_of(imag) + "j";
  if (real == 0 && !std::signbit(real)) return turned;
  return text("({}{}{})", text_of(real), turned.starts_with('-') ? "" : "+", turned);
}

void pad_on_the_left(std::vector<std::string>& words, std::size_t width = 0) {
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

/// Every `step`th element, from the first.
std::vector<std::string> float_texts(std::span<const Bits> elements, DType dtype,
                                     std::size_t step = 1) {
  std::vector<double> values;
  for (std::size_t at = 0; at < elements.size(); at += step)
    values.push_back(exact_value(elements[at], dtype));
  const FloatColumn column(values, dtype);
  std::vector<std::string> words;
  words.reserve(values.size());
  for (const double value : values) words.push_back(column.text_of(value));
  return words;
}

std::vector<std::string> complex_texts(std::span<const Bits> parts, DType part) {
  std::vector<std::string> words = float_texts(parts, part, 2);
  std::vector<std::string> turned = float_texts(parts.subspan(1), part, 2);
  for (std::string& word : turned) {
    word.insert(word.find_last_not_of(' ') + 1, "j");
    if (!word.starts_with('-')) word.insert(0, "+");
  }
  pad_on_the_left(words);
  pad_on_the_left(turned);
  for (std::size_t at = 0; at < words.size(); ++at) words[at] += turned[at];
  return words;
}

}  // namespace

std::string scalar_text(std::span<const Bits> parts, DType dtype) {
  const Bits element = parts[0];
  if (const DType part = real_dtype(dtype); part != dtype)
    return complex_scalar_text(exact_value(element, part), exact_value(parts[1], part), part);
  if (dtype == bool_) return element != 0 ? "True" : "False";
  if (is_signed_integer(dtype)) return std::to_string(from_bits<std::int64_t>(element));
  if (is_unsigned_integer(dtype)) return std::to_string(element);
  return float_scalar_text(exact_value(element, dtype), dtype);
}

std::vector<std::string> aligned_texts(std::span<const Bits> elements, DType dtype) {
  if (is_complex(dtype)) return complex_texts(elements, real_dtype(dtype));
  std::vector<std::string> words;
  if (is_floating(dtype)) {
    words = float_texts(elements, dtype);
  } else {
    for (const Bits& element : elements) words.push_back(scalar_text({&element, 1}, dtype));
  }
  pad_on_the_left(words, dtype == bool_ ? std::string_view("False").size() : 0);
  return words;
}

}  // namespace jiffy::detail
