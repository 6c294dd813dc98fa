// Profiles a softmax that is written carelessly, with its exponential spelled twice. Without
// optimisation each operation is an instruction, with a buffer of its own. With it, the forward
// pass is one kernel, which takes one exponential of each element.
//
// Usage: softmax_profile [TRACE.json], where the file gets the last profile, for chrome://tracing.

#include <iostream>
#include <jiffy/jiffy.hpp>
#include <utility>

namespace jf = jiffy;

namespace {

jf::Tensor softmax(const jf::Tensor& x) {
  const jf::Tensor mean = jf::mean(x, 1, true);
  return jf::exp(x - mean) / jf::sum(jf::exp(x - mean), 1, true);
}

/// The softmax, and the gradient that reaches `x` when `upstream` reaches the softmax.
std::pair<jf::Tensor, jf::Tensor> with_backward(const jf::Tensor& x, const jf::Tensor& upstream) {
  const auto weighed = [&](const jf::Tensor& logits) {
    const jf::Tensor y = softmax(logits);
    return std::pair(jf::sum(y * upstream), y);
  };
  const auto [values, gradient] = jf::value_and_grad_aux(weighed)(x);
  return {values.second, gradient};
}

}  // namespace

int main(int argc, char** argv) try {
  jf::Rng rng(0);
  const jf::Tensor x = rng.normal({300, 300});
  const jf::Tensor upstream = rng.normal({300, 300});

  jf::Profile profile;
  for (const bool optimize : {false, true}) {
    const jf::Options options{.threads = 1, .optimize = optimize};
    const char* setting = optimize ? "optimised" : "not optimised";

    profile = jf::profile(jf::jit(softmax, options), {.samples = 100}, x);
    std::cout << "== Forward, " << setting << "\n\n" << profile << '\n';

    profile = jf::profile(jf::jit(with_backward, options), {.samples = 100}, x, upstream);
    std::cout << "== Forward and backward, " << setting << "\n\n" << profile << '\n';
  }
  if (argc > 1) jf::io::write_file(argv[1], jf::to_chrome_trace(profile));
} catch (const std::exception& error) {
  std::cerr << "softmax_profile: " << error.what() << '\n';
  return 1;
}
