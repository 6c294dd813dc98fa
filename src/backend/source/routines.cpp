#include "backend/source/routines.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/bits.hpp"
#include "base/fail.hpp"

namespace jiffy::source {
namespace {

enum class Takes : std::uint8_t { anything, floats, signed_integers, on_gpu };

/// In its text, $ and a letter stand for what depends on the dtype:
///   N its C name         T the type         R the result's type     U the wrapping type
///   W the width in bits  L and H the result's lowest and highest values
///   E the type of an element in memory
/// `@name(` calls another routine, and `@@name(` a function of libm.
struct Routine {
  std::string_view name;
  Takes takes;
  std::string_view text;
};

// The first that fits is taken. Each agrees with graph/scalar.cpp. Those that should become vector
// code have no branch that a compiler could not turn into a selection.
constexpr auto kRoutines = std::to_array<Routine>({
    {"bitcast", Takes::anything, R"(JF_INLINE $R $N($T a) {
  union { $T from; $R to; } both;
  both.from = a;
  return both.to;
})"},
    // Where it can see both zeros in a comparison and a selection, Clang 15 takes one for the
    // other.
    {"negative_zero", Takes::floats, R"(JF_INLINE $T $N(void) {
  volatile $T zero = 0;
  return -zero;
})"},
    {"saturate", Takes::floats, R"(JF_INLINE $R $N($T a) {
  const int is_low = a <= ($T)$L, is_high = a >= ($T)$H;
  const $R inside = ($R)((is_low | is_high | (a != a)) ? 0 : a);
  return is_low ? $L : is_high ? $H : inside;
})"},
    {"maximum", Takes::floats,
     "JF_INLINE $T $N($T a, $T b) { return ((a > b) | (a != a)) ? a : b; }"},
    {"minimum", Takes::floats,
     "JF_INLINE $T $N($T a, $T b) { return ((a < b) | (a != a)) ? a : b; }"},
    {"maximum", Takes::anything, "JF_INLINE $T $N($T a, $T b) { return a > b ? a : b; }"},
    {"minimum", Takes::anything, "JF_INLINE $T $N($T a, $T b) { return a < b ? a : b; }"},
    // Written in place, a comparison of integers draws a warning wherever its result is foregone.
    {"equal", Takes::anything, "JF_INLINE int $N($T a, $T b) { return a == b; }"},
    {"not_equal", Takes::anything, "JF_INLINE int $N($T a, $T b) { return a != b; }"},
    {"less", Takes::anything, "JF_INLINE int $N($T a, $T b) { return a < b; }"},
    {"less_equal", Takes::anything, "JF_INLINE int $N($T a, $T b) { return a <= b; }"},
    {"abs", Takes::signed_integers,
     "JF_INLINE $T $N($T a) { return ($T)(a < 0 ? 0 - ($U)a : ($U)a); }"},
    {"abs", Takes::anything, "JF_INLINE $T $N($T a) { return a; }"},
    {"bitwise_left_shift", Takes::anything,
     "JF_INLINE $T $N($T a, $T b) { return ($T)(($U)b < $W ? ($U)a << b : 0); }"},
    {"bitwise_right_shift", Takes::signed_integers,
     "JF_INLINE $T $N($T a, $T b) { return ($T)(a >> (($U)b < $W ? b : $W - 1)); }"},
    {"bitwise_right_shift", Takes::anything,
     "JF_INLINE $T $N($T a, $T b) { return ($T)(b < $W ? a >> b : 0); }"},
    {"floor_divide", Takes::floats, R"(JF_OUTLINE $T $N($T a, $T b) {
  if (b == 0 || a - a != 0 || b - b != 0) return a / b; /* Also if either is not finite. */
  const $T rest = @@fmod(a, b);
  const $T whole = @@round((a - rest) / b) - ($T)(rest != 0 && (rest < 0) != (b < 0));
  return whole == 0 ? @@copysign(($T)0, a / b) : whole;
})"},
    {"floor_divide", Takes::signed_integers, R"(JF_INLINE $T $N($T a, $T b) {
  if (b == 0) return 0;
  if (b == -1) return ($T)(0 - ($U)a);
  return ($T)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
})"},
    {"floor_divide", Takes::anything,
     "JF_INLINE $T $N($T a, $T b) { return ($T)(b == 0 ? 0 : a / b); }"},
    {"remainder", Takes::floats, R"(JF_OUTLINE $T $N($T a, $T b) {
  const $T rest = @@fmod(a, b);
  if (rest == 0) return @@copysign(($T)0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
})"},
    {"remainder", Takes::anything, R"(JF_INLINE $T $N($T a, $T b) {
  return ($T)(b == 0 ? 0 : ($U)a - ($U)@floor_divide(a, b) * ($U)b);
})"},
    {"wrapping_pow", Takes::anything, R"(JF_OUTLINE $T $N($T base, $T exponent) {
  $U result = 1, factor = ($U)base;
  for ($U rest = ($U)exponent; rest != 0; rest >>= 1, factor *= factor) {
    if (rest & 1) result *= factor;
  }
  return ($T)result;
})"},
    {"pow", Takes::signed_integers, R"(JF_INLINE $T $N($T base, $T exponent) {
  return exponent < 0 && base != 1 && base != -1 ? 0 : @wrapping_pow(base, exponent);
})"},
    {"pow", Takes::anything,
     "JF_INLINE $T $N($T base, $T exponent) { return @wrapping_pow(base, exponent); }"},
    // Without the instruction, `fma` is a call, and may be a hundred times slower than the product.
    {"multiply_add", Takes::floats, R"(JF_INLINE $T $N($T a, $T b, $T c) {
#if defined(__FMA__) || defined(__aarch64__) || defined(JF_KERNEL)
  return @@fma(a, b, c);
#else
  return a * b + c;
#endif
})"},
    {"sorts_before", Takes::floats,
     "JF_INLINE int $N($T a, $T b) { return (a < b) | ((b != b) & (a == a)); }"},
    {"sorts_before", Takes::anything, "JF_INLINE int $N($T a, $T b) { return a < b; }"},
    // A merge sort, which is stable. No run need be longer than what is kept. It writes `positions`
    // or `values`, and the other is null.
    {"argsort", Takes::anything,
     R"(JF_OUTLINE void $N(const $T *keys, int64_t *positions, $T *values, int64_t *scratch,
    ptrdiff_t rows, ptrdiff_t length, ptrdiff_t kept, int descending) {
  int64_t *order = scratch + length;
  for (; rows > 0; --rows, keys += length) {
    for (ptrdiff_t at = 0; at < length; ++at) order[at] = at;
    for (ptrdiff_t run = 1; run < length; run *= 2) {
      const ptrdiff_t count = run < kept ? run : kept;
      for (ptrdiff_t first = 0; first + run < length; first += 2 * run) {
        const ptrdiff_t end = first + run + count < length ? first + run + count : length;
        ptrdiff_t left = 0, right = first + run;
        for (ptrdiff_t at = 0; at < count; ++at) scratch[at] = order[first + at];
        for (ptrdiff_t to = first; left < count && to < first + kept; ++to) {
          const $T a = keys[scratch[left]], b = right < end ? keys[order[right]] : a;
          const int takes_right = descending ? @sorts_before(a, b) : @sorts_before(b, a);
          order[to] = takes_right ? order[right++] : scratch[left++];
        }
      }
    }
    for (ptrdiff_t at = 0; at < kept; ++at) {
      if (values) *values++ = keys[order[at]];
      if (positions) *positions++ = order[at];
    }
  }
})"},
    // Its position from the front, or -1 unless that is below the limit.
    {"index", Takes::anything, R"(JF_INLINE $T $N($T index, $T wrap, $T limit) {
  const $T first = index < 0 ? index + wrap : index;
  return first < 0 || first >= limit ? -1 : first;
})"},
    {"element", Takes::on_gpu, "typedef $T __attribute__((may_alias)) $N;"},
    {"load", Takes::on_gpu,
     "JF_INLINE $T $N(JF_GLOBAL const char *at) { return *(JF_GLOBAL const $E *)at; }"},
    {"store", Takes::on_gpu,
     "JF_INLINE void $N(JF_GLOBAL char *at, $T a) { *(JF_GLOBAL $E *)at = a; }"},
    {"load", Takes::anything, R"(JF_INLINE $T $N(const char *at) {
  $T a;
  memcpy(&a, at, sizeof a);
  return a;
})"},
    {"store", Takes::anything, "JF_INLINE void $N(char *at, $T a) { memcpy(at, &a, sizeof a); }"},
});

const Routine& find_routine(std::string_view name, DType dtype, Dialect dialect) {
  const auto* found = std::ranges::find_if(kRoutines, [&](const Routine& routine) {
    if (routine.name != name) return false;
    if (routine.takes == Takes::on_gpu) return dialect != Dialect::c;
    if (routine.takes == Takes::floats) return is_floating(dtype);
    return routine.takes == Takes::anything || is_signed_integer(dtype);
  });
  JIFFY_ENSURE(found != kRoutines.end());
  return *found;
}

std::size_t library_arity(std::string_view function) {
  constexpr auto kBinary =
      std::to_array<std::string_view>({"atan2", "copysign", "fmod", "hypot", "pow"});
  if (function == "fma") return 3;
  return std::ranges::find(kBinary, function) == kBinary.end() ? 1 : 2;
}

/// INT8_MIN, UINT64_MAX.
std::string limit_name(DType dtype, const char* end) {
  return text("{}INT{}_{}", is_signed_integer(dtype) ? "" : "U", 8 * size_of(dtype), end);
}

std::string field_value(char letter, DType dtype, DType result) {
  if (letter == 'T') return type_name(dtype);
  if (letter == 'R') return type_name(result);
  if (letter == 'U') return wrapping_type_name(dtype);
  if (letter == 'W') return std::to_string(8 * size_of(dtype));
  if (letter == 'H') return limit_name(result, "MAX");
  JIFFY_ENSURE(letter == 'L');
  return is_signed_integer(result) ? limit_name(result, "MIN") : "0";
}

}  // namespace

std::string type_name(DType dtype) {
  if (dtype == float32) return "float";
  if (dtype == float64) return "double";
  return text("{}int{}_t", is_signed_integer(dtype) ? "" : "u", 8 * size_of(dtype));
}

std::string wrapping_type_name(DType dtype) {
  return type_name(size_of(dtype) == 8 ? uint64 : uint32);
}

std::string Routines::use(std::string_view routine, DType dtype, DType result) {
  std::string name = text("jf_{}_{}", routine, dtype);
  if (result != dtype) name += text("_to_{}", result);
  if (known_.insert(name).second) {
    // What it calls is defined meanwhile, and so comes first.
    const std::string definition =
        instantiate(find_routine(routine, dtype, dialect_).text, name, dtype, result);
    definitions_ += definition + "\n\n";
  }
  return name;
}

std::string Routines::use_library(std::string_view function, DType dtype) {
  if (dialect_ == Dialect::opencl) return std::string(function == "nearbyint" ? "rint" : function);
  std::string name = text("{}{}", function, dtype == float32 ? "f" : "");
  if (known_.insert(name).second) {
    const std::string type = type_name(dtype);
    std::string parameters = type;
    for (std::size_t more = 1; more < library_arity(function); ++more) parameters += ", " + type;
    prototypes_ += text("{} {}({});\n", type, name, parameters);
  }
  return name;
}

std::string Routines::instantiate(std::string_view pattern, const std::string& name, DType dtype,
                                  DType result) {
  std::string out;
  while (!pattern.empty()) {
    std::size_t length = 1;
    if (pattern[0] == '$') {
      out += pattern[1] == 'N'   ? name
             : pattern[1] == 'E' ? element_type(dtype)
                                 : field_value(pattern[1], dtype, result);
      length = 2;
    } else if (pattern[0] == '@') {
      const std::size_t marks = pattern.find_first_not_of('@');
      length = pattern.find('(');
      const std::string_view callee = pattern.substr(marks, length - marks);
      out += marks == 1 ? use(callee, dtype) : use_library(callee, dtype);
    } else {
      out += pattern[0];
    }
    pattern.remove_prefix(length);
  }
  return out;
}

}  // namespace jiffy::source
