#include "transform/derivatives/partials.hpp"

#include <numbers>

#include "jiffy/ops/elementwise.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

/// Factored, which keeps its digits near 1 and -1.
Tensor one_less_square(const Tensor& x) { return (1 - x) * (1 + x); }

Tensor one_if_zero(const Tensor& x) { return where(x == 0, 1, x); }

}  // namespace

Tensor times_partial(Node& node, std::size_t input, const Tensor& t) {
  // Plain numbers are made strong, so that a rule computes in the node's own dtype.
  const auto typed = [](Node& x) {
    return x.weak ? detail::convert(handle_to(x), x.dtype) : handle_to(x);
  };
  const Tensor y = typed(node);
  const Tensor a = typed(*node.inputs[0]);
  const Tensor b = node.inputs.size() > 1 ? typed(*node.inputs[1]) : Tensor();
  const bool first = input == 0;

  using enum graph::Fn;
  switch (node.primitive.fn) {
    case copy:
    case convert:
    case add: return t;
    case negate: return -t;
    case abs: return t * sign(a);
    // From the result, which the next layer needs anyway, so the input need not be stored.
    case relu: return where(y <= 0, 0, t);
    case sqrt: return t / (2 * y);
    case exp: return t * y;
    case expm1: return t * jiffy::exp(a);
    case log: return t / a;
    case log1p: return t / (a + 1);
    case log2: return t * (std::numbers::log2e / a);
    case log10: return t * (std::numbers::log10e / a);
    case sin: return t * jiffy::cos(a);
    case cos: return t * -jiffy::sin(a);
    case tan: return t * (1 + y * y);
    case asin: return t / jiffy::sqrt(one_less_square(a));
    case acos: return -t / jiffy::sqrt(one_less_square(a));
    case atan: return t / (1 + a * a);
    case sinh: return t * jiffy::cosh(a);
    case cosh: return t * jiffy::sinh(a);
    case tanh: return t * (1 - y * y);
    case asinh: return t / jiffy::hypot(a, 1);
    case acosh: return t / jiffy::sqrt(a - 1) / jiffy::sqrt(a + 1);
    case atanh: return t / one_less_square(a);
    case erf: return t * (kErfSlope * jiffy::exp(-(a * a)));
    case erfc: return t * (-kErfSlope * jiffy::exp(-(a * a)));
    case erfinv: return t * (1 / kErfSlope * jiffy::exp(y * y));
    case subtract: return first ? t : -t;
    case multiply: return t * (first ? b : a);
    case fma: return input == 2 ? t : t * (first ? b : a);
    case divide: return first ? t / b : -(t / b) * y;
    case remainder: return first ? t : -t * jiffy::floor_divide(a, b);
    // The guards keep 0 * infinity out of the derivatives of x^0 and 0^x.
    case pow:
      return first ? t * (b * jiffy::pow(a, where((a == 0) & (b == 0), 0, b - 1)))
                   : t * (y * jiffy::log(one_if_zero(a)));
    case atan2: {
      const Tensor radius = one_if_zero(jiffy::hypot(a, b));
      return t * ((first ? b : -a) / radius / radius);
    }
    case hypot: return t * ((first ? a : b) / one_if_zero(y));
    case copysign: return first ? t * (sign(a) * jiffy::copysign(1, b)) : Tensor();
    case maximum: return where(a == b, t * 0.5, where(first ? a < b : b < a, 0, t));
    case minimum: return where(a == b, t * 0.5, where(first ? a > b : b > a, 0, t));
    case select: return input == 1 ? where(a, t, 0) : where(a, 0, t);
    // Their rules differ between the modes.
    case real:
    case imag:
    case complex:
    case stop_gradient:
    case floor:
    case round:
    case floor_divide:
    case bitcast:
    case bit_not:
    case bit_and:
    case bit_or:
    case bit_xor:
    case shift_left:
    case shift_right:
    case equal:
    case not_equal:
    case less:
    case less_equal:
    case threefry: break;
  }
  return {};
}

}  // namespace jiffy::detail
