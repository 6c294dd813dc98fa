// The three-stage Radau IIA method, controlled as in Hairer and Wanner's Solving Ordinary
// Differential Equations II, section IV.8.
//
// A step's stages are how far the state has risen at three nodes: z = h A f(y + z). Newton's method
// finds them, with one Jacobian for all three, which is kept from step to step while it serves. In
// the eigenvectors of A, an iteration is one real system and one complex, each the state's size.

#include <array>
#include <complex>
#include <memory>

#include "integrate/stepper.hpp"
#include "jiffy/linalg/systems.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/custom_jvp.hpp"

namespace jiffy::integrate {
namespace {

using linalg::LuFactors;
using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;

constexpr double kRoot6 = 2.4494897427831780982;
constexpr Triple kNodes{(4 - kRoot6) / 10, (4 + kRoot6) / 10, 1};
constexpr Matrix kWeights{
    {{(88 - 7 * kRoot6) / 360, (296 - 169 * kRoot6) / 1800, (-2 + 3 * kRoot6) / 225},
     {(296 + 169 * kRoot6) / 1800, (88 + 7 * kRoot6) / 360, (-2 - 3 * kRoot6) / 225},
     {(16 - kRoot6) / 36, (16 + kRoot6) / 36, 1.0 / 9}}};
constexpr Triple kErrorWeights{(-13 - 7 * kRoot6) / 3, (-13 + 7 * kRoot6) / 3, -1.0 / 3};

/// The inverse of A has the eigenvalues gamma, and alpha plus or minus i beta. In real form it is
/// `kFromModes kEigenvalues kToModes`.
constexpr double kGamma = 3.6378342527444957322;
constexpr double kAlpha = 2.6810828736277521339;
constexpr double kBeta = 3.0504301992474105694;
constexpr Matrix kEigenvalues{{{kGamma, 0, 0}, {0, kAlpha, kBeta}, {0, -kBeta, kAlpha}}};
constexpr Matrix kFromModes{{{0.09443876248897524, -0.14125529502095421, 0.03002919410514742},
                             {0.25021312296533332, 0.20412935229379994, -0.38294211275726192},
                             {1, 1, 0}}};
constexpr Matrix kToModes{{{4.17871859155190428, 0.32768282076106237, 0.52337644549944951},
                           {-4.17871859155190428, -0.32768282076106237, 0.47662355450055044},
                           {0.50287263494578682, -2.57192694985560522, 0.59603920482822492}}};

constexpr int kMaxIterations = 6;

Tensors times(const Matrix& matrix, const Tensors& values) {
  Tensors products;
  for (const Triple& row : matrix) products.push_back(weighted_sum(row, values));
  return products;
}

/// For a right side of any shape, taken as one vector.
Tensor solve_flat(const LuFactors& factors, const Tensor& right) {
  return reshape(lu_solve(factors, flatten(right), {.on_failure = OnFailure::nan}), right.shape());
}

/// Two real values as one complex one.
Tensor paired(const Tensor& a, const Tensor& b) { return a + b * std::complex<double>(0, 1); }

/// The interpolant's terms after the first.
Tensors rise_terms(const Tensors& z) {
  const auto bend_at = [&](std::size_t at) {
    return (z[at] * (1 / kNodes[at]) - z[2]) * (1 / (1 - kNodes[at]));
  };
  const Tensor change = (bend_at(1) - bend_at(0)) * (1 / (kNodes[1] - kNodes[0]));
  return {z[2], bend_at(0) - kNodes[0] * change, change};
}

/// The factors of the real system, and of the complex one.
struct Systems {
  LuFactors single;
  LuFactors pair;
  JIFFY_FIELDS(single, pair);
};

struct Memory {
  Tensor jacobian;
  Systems systems;
  /// What the next trial must compute, and whether the Jacobian is that at its start.
  Tensor needs_jacobian;
  Tensor is_current;
  /// The size that the systems are for.
  Tensor factored_h;
  Tensor was_rejected;
  /// Of the last step that was accepted; or 0.
  Tensor last_h;
  Tensor last_error;
  Tensors last_stages;
  JIFFY_FIELDS(jacobian, systems, needs_jacobian, is_current, factored_h, was_rejected, last_h,
               last_error, last_stages);
};

struct Iteration {
  Tensors modes;
  Tensor count;
  /// The norm of the last change, and that over the one before.
  Tensor change;
  Tensor rate;
  Tensor has_converged;
  Tensor goes_on;
  JIFFY_FIELDS(modes, count, change, rate, has_converged, goes_on);
};

class RadauStepper final : public Stepper {
 public:
  explicit RadauStepper(const Problem& problem) : problem_(problem), size_(problem.y0.size()) {
    const Tensor rtol = size_ == 0 ? ones({}, problem.dtype) : min(problem.rtol);
    noise_ = finfo(problem.dtype).eps / rtol;
    newton_tolerance_ = maximum(10 * noise_, minimum(sqrt(rtol), 0.03));
  }

  Traits traits() const override {
    return {.error_order = 3, .stages = 3, .terms = 4, .slopes_for_terms = 0};
  }

  Tensors first_memory() const override { return tree::leaves(blank_memory()); }

  Trial attempt(const Point& from, const Tensor& h, const Tensors& leaves) const override {
    const Memory memory = detail::with_leaves(blank_memory(), leaves);
    const Tensor jacobian = cond(
        memory.needs_jacobian, [&] { return problem_.jacobian(from.t, from.y, false); },
        [&] { return memory.jacobian; });
    // A size that was kept has still been rounded to the time's digits.
    const Tensor refactors = memory.needs_jacobian | (abs(h - memory.factored_h) > 1e-4 * abs(h));
    const Systems systems =
        cond(refactors, [&] { return factored(h * jacobian); }, [&] { return memory.systems; });

    const Iteration newton = iterate(from, h, systems, extrapolated(memory, h));
    const Tensors z = times(kFromModes, newton.modes);
    const Step step = step_to(from, h, z);
    const Tensor is_finite = all(isfinite(step.y) & isfinite(step.f));
    const Tensor is_solved = newton.has_converged & is_finite;
    const auto [error, is_refined] =
        error_of(from, h, step, systems.single, memory.was_rejected & is_solved);
    const Tensor is_accepted = is_solved & (error <= 1);

    // An iteration that fails is tried again with a new Jacobian, and then with half the step.
    const Tensor is_current = memory.is_current | memory.needs_jacobian;
    const Tensor is_slow = (newton.count > 2) & (newton.rate > 1e-3);
    const Tensor ideal = ideal_factor(memory, h, error, newton.count);
    // A small change is not worth factoring again.
    const Tensor accepted_factor = where(~is_slow & (ideal < 1.2), 1, ideal);
    const Tensor failed_factor = where(is_current, 0.5, ones_like(h));
    const auto if_accepted = [&](const Tensor& now, const Tensor& before) {
      return where(is_accepted, now, before);
    };
    const Memory next{.jacobian = jacobian,
                      .systems = systems,
                      .needs_jacobian = if_accepted(is_slow, ~is_solved & ~is_current),
                      .is_current = is_current & ~is_accepted,
                      .factored_h = where(refactors, h, memory.factored_h),
                      .was_rejected = ~is_accepted & (memory.was_rejected | is_solved),
                      .last_h = if_accepted(h, memory.last_h),
                      .last_error = if_accepted(error, memory.last_error),
                      .last_stages = tree::map(if_accepted, z, memory.last_stages)};
    const Tensor slopes = 3 * astype(newton.count, int64) + astype(is_refined, int64) + 1;
    return {.step = step,
            .is_accepted = is_accepted,
            .is_finite = is_finite,
            .factor = if_accepted(accepted_factor, where(is_solved, ideal, failed_factor)),
            .work = Work::of(1, slopes, memory.needs_jacobian, where(refactors, 2, 0)),
            .memory = tree::leaves(next)};
  }

  /// The stages are a root, so their derivatives are implicit. An iteration from them with the
  /// exact Jacobians leaves their values, and makes one more order of derivatives right.
  Step retake(const Point& from, const Tensor& h, const Tensors& stages) const override {
    Tensors columns;
    for (std::size_t node = 0; node < kNodes.size(); ++node) {
      const Tensor jacobian =
          h * problem_.jacobian(from.t + kNodes[node] * h, from.y + stages[node], true);
      Tensors blocks;
      for (const Triple& row : kWeights) blocks.push_back(row[node] * jacobian);
      columns.push_back(concat(blocks));
    }
    const LuFactors factors =
        linalg::lu_factor(eye(3 * size_, problem_.dtype) - stop_gradient(concat(columns, 1)));
    Tensors z = stages;
    for (std::size_t order = 0; order < derivative_order(); ++order) {
      const auto miss = [&](const Tensor& slope, const Tensor& rise) {
        return variation_of(h * slope - rise);
      };
      const Tensors misses = tree::map(miss, times(kWeights, slopes_at(from, h, z)), z);
      z = tree::map(add, z, unstack(solve_flat(factors, stack(misses))));
    }
    return step_to(from, h, z);
  }

  Tensors terms(const Point& from, const Tensor& /*h*/, const Step& step,
                const Tensor& /*is_needed*/) const override {
    Tensors list = rise_terms(step.stages);
    list.insert(list.begin(), from.y);
    return list;
  }

 private:
  Memory blank_memory() const {
    const auto blank_factors = [&](DType dtype) {
      return LuFactors{zeros({size_, size_}, dtype), zeros({size_}, int32)};
    };
    const Tensor zero = zeros({}, problem_.dtype);
    return {.jacobian = zeros({size_, size_}, problem_.dtype),
            .systems = {blank_factors(problem_.dtype),
                        blank_factors(result_type(problem_.dtype, complex64))},
            .needs_jacobian = ones({}, bool_),
            .is_current = zeros({}, bool_),
            .factored_h = zero,
            .was_rejected = zeros({}, bool_),
            .last_h = zero,
            .last_error = zero,
            .last_stages = Tensors(kNodes.size(), zeros_like(problem_.y0))};
  }

  /// Given the Jacobian times the step's size.
  Systems factored(const Tensor& scaled) const {
    const Tensor identity = eye(size_, problem_.dtype);
    return {linalg::lu_factor(kGamma * identity - scaled),
            linalg::lu_factor(std::complex(kAlpha, -kBeta) * identity - scaled)};
  }

  Tensors slopes_at(const Point& from, const Tensor& h, const Tensors& z) const {
    Tensors slopes;
    for (std::size_t node = 0; node < kNodes.size(); ++node)
      slopes.push_back(problem_.slope(from.t + kNodes[node] * h, from.y + z[node]));
    return slopes;
  }

  Step step_to(const Point& from, const Tensor& h, const Tensors& z) const {
    const Tensor y = from.y + z[2];
    return {y, problem_.slope(from.t + h, y), z};
  }

  /// A first guess at the stages, from the last step's interpolant.
  static Tensors extrapolated(const Memory& memory, const Tensor& h) {
    Tensors terms = rise_terms(memory.last_stages);
    terms.insert(terms.begin(), -memory.last_stages[2]);
    const Tensor ratio = where(memory.last_h == 0, 0, h / memory.last_h);
    Tensors z;
    for (const double node : kNodes) z.push_back(interpolate(terms, 1 + node * ratio));
    return z;
  }

  Iteration iterate(const Point& from, const Tensor& h, const Systems& systems,
                    const Tensors& guess) const {
    const Tensor unit = problem_.tolerance(abs(from.y));
    const auto improve = [&](const Iteration& last) {
      const Tensors misses =
          tree::map([&](const Tensor& slope, const Tensor& rise) { return h * slope - rise; },
                    times(kToModes, slopes_at(from, h, times(kFromModes, last.modes))),
                    times(kEigenvalues, last.modes));
      const Tensor both = solve_flat(systems.pair, paired(misses[1], misses[2]));
      const Tensors changes{solve_flat(systems.single, misses[0]), real(both), imag(both)};
      const Tensor change = sqrt(problem_.squared_norm(stack(changes), unit) * (1.0 / 3));
      const Tensor rate = change / last.change;
      const Tensor has_rate = last.count > 0;
      // The changes fall off geometrically, so these are what is left now, and after all of them.
      const Tensor left = where(rate < 1, rate / (1 - rate) * change, inf);
      Tensor left_at_last = left;
      for (int count = 1; count + 1 < kMaxIterations; ++count)
        left_at_last *= where(last.count <= count, rate, 1);
      const Tensor has_converged =
          (change == 0) | (has_rate & ((left < newton_tolerance_) | (change < noise_)));
      const Tensor is_hopeful = where(has_rate, left_at_last <= newton_tolerance_, change < inf);
      return Iteration{.modes = tree::map(add, last.modes, changes),
                       .count = last.count + 1,
                       .change = change,
                       .rate = rate,
                       .has_converged = has_converged,
                       .goes_on = is_hopeful & ~has_converged & (last.count + 1 < kMaxIterations)};
    };
    const Tensor zero = zeros_like(h);
    return while_loop(
        [](const Iteration& last) { return last.goes_on; }, improve,
        Iteration{times(kToModes, guess), zero, zero, zero, zeros({}, bool_), ones({}, bool_)});
  }

  /// In units of the tolerance. One that is too large again is filtered once more, and the second
  /// result says so: a stiff component can keep it large however short the step.
  std::pair<Tensor, Tensor> error_of(const Point& from, const Tensor& h, const Step& step,
                                     const LuFactors& factors, const Tensor& is_again) const {
    const Tensor unit = problem_.tolerance(maximum(abs(from.y), abs(step.y)));
    const auto estimate = [&](const Tensor& slope) {
      return solve_flat(factors, h * slope + weighted_sum(kErrorWeights, step.stages));
    };
    const Tensor first = estimate(from.f);
    Tensor squared = problem_.squared_norm(first, unit);
    const Tensor is_refined = is_again & (squared > 1);
    const auto refined = [&] {
      return problem_.squared_norm(estimate(problem_.slope(from.t, from.y + first)), unit);
    };
    return {sqrt(cond(is_refined, refined, [&] { return squared; })), is_refined};
  }

  /// Gustafsson's controller, which foresees a growing error. Slow iterations make it more wary.
  static Tensor ideal_factor(const Memory& memory, const Tensor& h, const Tensor& error,
                             const Tensor& iterations) {
    const Tensor trend = h / memory.last_h * sqrt(sqrt(memory.last_error / error));
    const Tensor safety = 0.9 * (2 * kMaxIterations + 1) / (2 * kMaxIterations + iterations);
    const Tensor ideal = safety * where((trend > 0) & (trend < 1), trend, 1) / sqrt(sqrt(error));
    return where(ideal > kLeastFactor, minimum(ideal, kGreatestFactor), kLeastFactor);
  }

  const Problem& problem_;
  std::int64_t size_;
  /// The rounding error of a state, and what an iteration may leave, in units of the tolerance.
  Tensor noise_;
  Tensor newton_tolerance_;
};

}  // namespace

std::unique_ptr<Stepper> radau_stepper(const Problem& problem) {
  return std::make_unique<RadauStepper>(problem);
}

}  // namespace jiffy::integrate
