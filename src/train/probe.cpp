#include "train/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "jiffy/ops/dtypes.hpp"
#include "jiffy/transform/jit.hpp"
#include "train/leaf.hpp"

namespace jiffy::train {

Probe::Probe(const detail::Learner& learner, const Layout& layout, const FitOptions& options) {
  const DType values = options.precision.values.value_or(float32);
  epsilon_ = finfo(is_half(values) ? values : float32).eps;

  // Evenly spaced rows, since the first ones may all be of one class. Checkpoints rely on this
  // batch and on the seed below, so they must never change.
  const std::int64_t rows = learner.examples[0].shape(0);
  const std::int64_t size = std::min(options.batch, rows);
  const std::int64_t gap = rows / size;
  for (const Tensor& leaf : learner.examples) batch_.push_back(leaf(slice(0, size * gap, gap)));

  const auto loss = [&](const State& state, const std::vector<Tensor>& batch) {
    const std::size_t count = state.model.size();
    std::vector<Tensor> leaves = state.model;
    leaves.insert(leaves.end(), batch.begin(), batch.end());
    for (std::size_t at = 0; at < leaves.size(); ++at) {
      const detail::Role role = at < count ? layout.roles[at] : learner.example_roles[at - count];
      if (role != detail::Role::kept) leaves[at] = asarray(leaves[at], options.precision.values);
    }
    Rng rng(0);
    const std::span<Tensor> all = leaves;
    return learner.loss(all.first(count), learner.needs_rng ? &rng : nullptr, all.subspan(count));
  };
  loss_ = jit(loss, options.compile);
}

double Probe::operator()(const State& state) const { return loss_(state, batch_).item<double>(); }

void Probe::check(const Record& record) const {
  if (!record.probe_loss || std::isnan(*record.probe_loss)) return;
  const double there = *record.probe_loss;
  const double here = (*this)(record.state);
  if (here == there) return;
  // A loss that has all but vanished is mostly rounding, of numbers as large as it once was.
  const std::vector<double>& losses = record.history.batch_losses;
  const double noise = losses.empty() ? 0 : epsilon_ * std::abs(losses.front());
  const double size = std::min(std::abs(here), std::abs(there));
  if (std::abs(here - there) <= (std::sqrt(epsilon_) / 4 * size) + noise) return;
  throw Error(fmt::format(
      "the loss function, or a function in the model, has changed: with the stored weights, one "
      "fixed batch has a loss of {:.7g} here, but {:.7g} there",
      here, there));
}

}  // namespace jiffy::train
