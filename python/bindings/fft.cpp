#include "jiffy/fft/fft.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace jiffy::python {

template <>
struct Converter<fft::Norm> {
  static fft::Norm read(nb::handle word) {
    if (word.is_none()) return fft::Norm::backward;
    return static_cast<fft::Norm>(choose("norm", word, {"backward", "ortho", "forward"}));
  }
};

namespace {

template <auto Transform>
Tensor along_axis(const Tensor& x, std::optional<Integer> n, Integer axis, fft::Norm norm) {
  return Transform(x, {n, axis, norm});
}

template <auto Transform>
Tensor along_axes(const Tensor& x, const std::optional<Shape>& s, const OptionalAxes& axes,
                  fft::Norm norm) {
  return Transform(x, {s, axes, norm});
}

}  // namespace

void bind_fft(nb::module_& m) {
  define(m, "fft", along_axis<fft::fft>);
  define(m, "ifft", along_axis<fft::ifft>);
  define(m, "rfft", along_axis<fft::rfft>);
  define(m, "irfft", along_axis<fft::irfft>);
  define(m, "hfft", along_axis<fft::hfft>);
  define(m, "ihfft", along_axis<fft::ihfft>);
  define(m, "fftn", along_axes<fft::fftn>);
  define(m, "ifftn", along_axes<fft::ifftn>);
  define(m, "rfftn", along_axes<fft::rfftn>);
  define(m, "irfftn", along_axes<fft::irfftn>);
  define(m, "fftfreq", fft::fftfreq);
  define(m, "rfftfreq", fft::rfftfreq);
  define(m, "fftshift", fft::fftshift);
  define(m, "ifftshift", fft::ifftshift);
}

}  // namespace jiffy::python
