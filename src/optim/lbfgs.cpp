#include "jiffy/optim/lbfgs.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/grad.hpp"
#include "optim/line_search.hpp"
#include "optim/setting.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {
namespace {

/// All the elements as one vector, in the widest of their dtypes and at least float32.
Tensor raveled(std::span<const Tensor> tensors) {
  std::vector<Tensor> pieces{zeros({0})};
  pieces.reserve(1 + tensors.size());
  for (const Tensor& tensor : tensors) {
    pieces.push_back(flatten(astype(detail::as_reals(tensor), detail::moment_dtype(tensor))));
  }
  return concat(pieces);
}

/// The vector's pieces, with the shapes and dtypes of `tensors`.
std::vector<Tensor> unraveled(const Tensor& vector, std::vector<Tensor> tensors) {
  std::int64_t start = 0;
  for (Tensor& tensor : tensors) {
    const Tensor reals = detail::as_reals(tensor);
    const Tensor piece = vector(slice(start, start + reals.size()));
    start += reals.size();
    tensor = detail::from_reals(reshape(piece, reals.shape()), tensor);
  }
  return tensors;
}

Tensor largest_magnitude(const Tensor& x) { return vector_norm(x, std::nullopt, false, HUGE_VAL); }

/// The estimate of the inverse Hessian times the gradient, negated, by the two-loop recursion.
Tensor descent_direction(const LBFGS& history, const Tensor& gradient) {
  const std::int64_t rows = history.moves.shape(0);
  const Tensor filled = minimum(history.count, rows);
  const auto row_of = [&](const Tensor& age) { return (history.count - 1 - age) % rows; };
  // The direction, and how much of each row the first loop took from it.
  using Carry = std::pair<Tensor, Tensor>;
  const auto take_out = [&](const Tensor& age, Carry carry) {
    const Tensor row = row_of(age);
    const Tensor share = vecdot(history.moves(row), carry.first) / history.curvatures(row);
    carry.first -= share * history.gradient_changes(row);
    carry.second.at(row) = share;
    return carry;
  };
  const Carry reduced =
      fori_loop(0, filled, take_out, Carry(-gradient, zeros_like(history.curvatures)));
  const auto put_back = [&](const Tensor& turn, const Tensor& direction) {
    const Tensor row = row_of(filled - 1 - turn);
    const Tensor share = vecdot(history.gradient_changes(row), direction) / history.curvatures(row);
    return direction + (reduced.second(row) - share) * history.moves(row);
  };
  const Tensor newest = row_of(0);
  const Tensor scale = history.curvatures(newest) / sum(square(history.gradient_changes(newest)));
  return fori_loop(0, filled, put_back, reduced.first * where(filled > 0, scale, 1));
}

/// Adds a step to the history, unless rounding or a concave loss leaves it no curvature.
void remember(LBFGS& history, const Tensor& move, const Tensor& gradient_change) {
  const Tensor curvature = vecdot(move, gradient_change);
  const Tensor noise = finfo(move.dtype()).eps * vector_norm(move) * vector_norm(gradient_change);
  const Tensor is_useful = curvature > noise;
  const Tensor row = history.count % history.moves.shape(0);
  const auto write = [&](Tensor& ring, const Tensor& value) {
    ring.at(row) = where(is_useful, value, ring(row));
  };
  write(history.moves, move);
  write(history.gradient_changes, gradient_change);
  write(history.curvatures, curvature);
  history.count += is_useful;
}

struct Descent {
  LBFGS history;
  Tensor point;
  Evaluation evaluation;
  Tensor iterations;
  Tensor is_stalled;
  JIFFY_FIELDS(history, point, evaluation, iterations, is_stalled);
};

Descent descend(Descent descent, const std::function<Evaluation(const Tensor&)>& evaluate,
                const Tensor& least_change) {
  LBFGS& history = descent.history;
  const Evaluation before = descent.evaluation;
  const Tensor direction = descent_direction(history, before.gradient);
  const auto move_by = [&](const Tensor& distance) {
    return astype(distance, direction.dtype()) * direction;
  };
  // Without a history the direction has the gradient's units, so its length says nothing.
  const Tensor caution = where(history.count > 0, 1, minimum(1, 1 / sum(abs(before.gradient))));
  const auto [distance, after] = search_line({
      .evaluate = [&](const Tensor& tried) { return evaluate(descent.point + move_by(tried)); },
      .direction = direction,
      .origin = before,
      .first_distance = history.rate * astype(caution, float64),
      .tolerance = least_change,
  });
  const Tensor has_moved = distance > 0;
  const Tensor move = where(has_moved, move_by(distance), 0);
  remember(history, move, after.gradient - before.gradient);
  // A history that gave no way down would give the same again.
  history.count = where(has_moved, history.count, 0);
  descent.point += move;
  descent.evaluation = after;
  descent.iterations += 1;
  descent.is_stalled =
      (largest_magnitude(move) <= least_change) | (before.loss - after.loss <= least_change);
  return descent;
}

}  // namespace

void LBFGS::initialize(std::span<const Tensor> parameters, const LBFGSOptions& options) {
  rate = detail::finite_setting("LBFGS: the rate", options.rate);
  max_iterations = detail::checked_setting("LBFGS: max_iterations", options.max_iterations, {1});
  tolerance_grad = detail::finite_setting("LBFGS: tolerance_grad", options.tolerance_grad);
  tolerance_change = detail::finite_setting("LBFGS: tolerance_change", options.tolerance_change);
  detail::checked_setting("LBFGS: history_size", Count(options.history_size), {1});
  const Tensor point = raveled(parameters);
  moves = zeros({options.history_size, point.size()}, point.dtype());
  gradient_changes = moves;
  curvatures = zeros({options.history_size}, point.dtype());
  count = zeros({}, int64);
}

Tensor LBFGS::minimize(std::vector<Tensor>& parameters,
                       const std::function<Tensor(std::span<const Tensor>)>& loss) {
  detail::check_rate("LBFGS", rate);
  const Tensor most_iterations = detail::usable_setting("LBFGS: max_iterations", max_iterations);
  const Tensor least_slope = detail::usable_setting("LBFGS: tolerance_grad", tolerance_grad);
  const Tensor least_change = detail::usable_setting("LBFGS: tolerance_change", tolerance_change);
  const Tensor start = raveled(parameters);
  if (start.size() != moves.shape(1) || start.dtype() != moves.dtype()) {
    throw Error(fmt::format(
        "LBFGS: the optimiser is for {} trainable numbers in {}, but the model "
        "has {} in {}",
        moves.shape(1), to_string(moves.dtype()), start.size(), to_string(start.dtype())));
  }
  const detail::AuxiliaryScope auxiliary(start.dtype() != float64);
  DType loss_dtype = float32;
  const auto evaluate = [&](const Tensor& point) {
    const detail::AuxiliaryScope users_own(false);
    const auto of_list = [&](const std::vector<Tensor>& values) { return loss(values); };
    const auto [value, gradients] = value_and_grad(of_list)(unraveled(point, parameters));
    loss_dtype = value.dtype();
    return Evaluation{astype(value, float64), raveled(gradients)};
  };
  const auto proceeds = [&](const Descent& descent) {
    return (descent.iterations < most_iterations) & !descent.is_stalled &
           (largest_magnitude(descent.evaluation.gradient) > least_slope);
  };
  const Descent last = while_loop(
      proceeds,
      [&](Descent descent) { return descend(std::move(descent), evaluate, least_change); },
      Descent{*this, start, evaluate(start), zeros({}, int64), zeros({}, bool_)});
  parameters = unraveled(last.point, parameters);
  moves = last.history.moves;
  gradient_changes = last.history.gradient_changes;
  curvatures = last.history.curvatures;
  count = last.history.count;
  return astype(last.evaluation.loss, loss_dtype);
}

}  // namespace jiffy::optim
