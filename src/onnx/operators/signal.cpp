// Fourier transforms and windows. A signal's last axis holds its real part, or both parts.

#include <cmath>
#include <numbers>

#include "jiffy/fft/fft.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

Tensor signal_of(const Tensor& parts) {
  if (parts.shape(-1) == 1) return parts(ellipsis, 0);
  if (parts.shape(-1) != 2) reject("a signal's last axis must be 1 or 2, not {}", parts.shape(-1));
  return make_complex(parts(ellipsis, 0), parts(ellipsis, 1));
}

Tensor parts_of(const Tensor& signal) {
  return is_complex(signal.dtype()) ? stack({real(signal), imag(signal)}, -1)
                                    : expand_dims(signal, -1);
}

Tensor fourier_transform(const Call& call) {
  const std::int64_t axis = call.opset() < 20 ? call.integer("axis", 1)
                            : call.has(2)     ? call.known_integer(2)
                                              : -2;
  fft::AxisOptions options{.axis = from_front(axis, call[0].ndim())};
  if (call.has(1)) options.n = checked_setting("dft_length", call.known_integer(1), 1);
  const bool is_onesided = call.flag("onesided");
  if (call.flag("inverse"))
    return parts_of((is_onesided ? fft::irfft : fft::ifft)(signal_of(call[0]), options));
  // No division by the length shrinks this direction's rounding errors. In float32, a term that
  // should cancel is left larger than the standard's cases allow.
  const detail::AuxiliaryScope auxiliary(call[0].dtype() != float64);
  const Tensor signal = signal_of(astype(call[0], float64));
  return astype(parts_of((is_onesided ? fft::rfft : fft::fft)(signal, options)), call[0].dtype());
}

Tensor short_time_transform(const Call& call) {
  // PyTorch's older exporter leaves out the axis of the parts.
  const Tensor signal = call[0].ndim() == 2 ? call[0] : signal_of(call.with_rank(0, 3));
  const std::int64_t length = call.has(3)   ? call.known_integer(3)
                              : call.has(2) ? call[2].size()
                                            : signal.shape(1);
  Tensor frames = sliding_window_view(signal, {length}, {.stride = call.known_integer(1)});
  if (call.has(2)) frames *= reshape(call[2], {length});
  return parts_of(call.flag("onesided", true) ? fft::rfft(frames) : fft::fft(frames));
}

Tensor cosine_window(const Call& call, double constant, double first, double second = 0) {
  const std::int64_t size = checked_setting("size", call.known_integer(0), 0);
  const std::int64_t period = call.flag("periodic", true) ? size : size - 1;
  const Tensor angles = arange(size, float64) * (2 * std::numbers::pi) / period;
  return astype(constant - first * cos(angles) + second * cos(2 * angles),
                call.dtype("output_datatype").value_or(float32));
}

Tensor hamming_window(const Call& call) {
  if (call.opset() < 29) return cosine_window(call, 25.0 / 46, 21.0 / 46);
  return cosine_window(call, call.real("alpha", 0.54), call.real("beta", 0.46));
}

/// A triangle for each band, whose corners are evenly spaced on the mel scale.
Tensor mel_weights(const Call& call) {
  const std::int64_t bands = checked_setting("num_mel_bins", call.known_integer(0), 0);
  const std::int64_t length = checked_setting("dft_length", call.known_integer(1), 0);
  const double low = std::log1p(call.known_real(3) / 700);
  const double high = std::log1p(call.known_real(4) / 700);
  const Tensor hertz = 700 * expm1(linspace(low, high, bands + 2, float64, false));
  const Tensor corners = floor((length + 1) * hertz / call.known_real(2));
  const Tensor left = corners(slice(0, -2));
  const Tensor peak = corners(slice(1, -1));
  const Tensor right = corners(slice(2, {}));
  const Tensor bins = expand_dims(arange(length / 2 + 1, float64), 1);
  const Tensor slope =
      where(bins < peak, (bins - left) / (peak - left), (right - bins) / (right - peak));
  return astype(where(bins == peak, 1, maximum(slope, 0)),
                call.dtype("output_datatype").value_or(float32));
}

constexpr auto kSignal = std::to_array<Operator>({
    {"BlackmanWindow", "C", +[](const Call& call) { return cosine_window(call, 0.42, 0.5, 0.08); },
     "output_datatype periodic"},
    {"DFT", "Xcc", &fourier_transform, "axis inverse onesided", Trait::widens},
    {"HammingWindow", "C", &hamming_window, "alpha beta output_datatype periodic"},
    {"HannWindow", "C", +[](const Call& call) { return cosine_window(call, 0.5, 0.5); },
     "output_datatype periodic"},
    {"MelWeightMatrix", "CCCCC", &mel_weights, "output_datatype"},
    {"STFT", "XCdc", &short_time_transform, "onesided", Trait::widens},
});

}  // namespace

Operators signal_operators() { return kSignal; }

}  // namespace jiffy::onnx
