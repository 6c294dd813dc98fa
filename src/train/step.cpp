#include "train/step.hpp"

#include <span>
#include <utility>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/optim/clipping.hpp"
#include "jiffy/transform/data_parallel.hpp"
#include "train/leaf.hpp"

namespace jiffy::train {

Step::Step(const detail::Learner& learner, const Layout& layout, const FitOptions& options)
    : learner_(learner),
      layout_(layout),
      options_(options),
      whole_([this](State& state, const Batch& batch) { return apply(state, find(state, batch)); },
             options.compile),
      first_half_(
          [this](State& state, const Batch& batch) { return pack(find(state, batch), batch); },
          options.compile),
      second_half_([this](State& state,
                          const Parcel& parcel) { return apply(state, unpack(parcel, state)); },
                   options.compile) {}

double Step::operator()(State& state, const Batch& batch) {
  if (job_.size() == 1) return whole_(state, batch).item<double>();
  // The first half moves the random numbers on, and a step that fails must change nothing.
  const std::optional<Rng> rng = state.rng;
  try {
    Parcel parcel = first_half_(state, batch);
    parcel.weighted = job_.sum(parcel.weighted);
    for (Tensor& value : parcel.exact) value = job_.broadcast(value);
    return second_half_(state, parcel).item<double>();
  } catch (...) {
    state.rng = rng;
    throw;
  }
}

Program Step::lower(const State& state, const Batch& batch) const {
  return job_.size() == 1 ? whole_.lower(state, batch) : first_half_.lower(state, batch);
}

Findings Step::find(State& state, const Batch& batch) const {
  using Tensors = std::vector<Tensor>;
  Tensors examples = batch.examples;
  if (batch.rows) {
    for (Tensor& leaf : examples) leaf = take(leaf, *batch.rows);
  }
  const std::int64_t rows = examples[0].shape(0);
  // Each place in the whole batch has random numbers of its own. A stream draws from its first's.
  std::optional<Rng> rngs;
  if (state.rng) {
    const Slice places = slice(batch.begin, batch.begin + rows);
    rngs = tree::map([&](const Tensor& x) { return x(places); }, state.rng->split(batch.size));
  }

  const std::size_t count = state.model.size();
  std::vector<detail::Role> roles = layout_.roles;
  roles.insert(roles.end(), learner_.example_roles.begin(), learner_.example_roles.end());
  const auto on_one_stream = [&](Tensors& model, const Tensors& share,
                                 const std::optional<Rng>& own_rngs) {
    const detail::LeafLoss loss = [&](std::span<Tensor> leaves) {
      std::optional<Rng> rng = tree::map([](const Tensor& x) { return x(0); }, own_rngs);
      return learner_.loss(leaves.first(count), rng ? &*rng : nullptr, leaves.subspan(count));
    };
    Tensors leaves = model;
    leaves.insert(leaves.end(), share.begin(), share.end());
    const Tensor scale = state.loss_scale ? state.loss_scale->value : Tensor();
    Tensors results = detail::mixed_gradients(loss, leaves, roles, options_.precision, scale);
    detail::set_leaves(model, leaves);
    return results;
  };

  Tensors model = state.model;
  Findings findings;
  findings.values =
      data_parallel(on_one_stream, {.streams = options_.streams})(model, examples, rngs);
  for (std::size_t at = 0; at < count; ++at) {
    if (is_same_tensor(model[at], state.model[at])) continue;
    findings.assigned.push_back(at);
    findings.values.push_back(model[at]);
  }
  return findings;
}

Tensor Step::apply(State& state, const Findings& findings) const {
  const auto assigned = findings.values.end() - std::ssize(findings.assigned);
  std::vector<Tensor> gradients(findings.values.begin() + 1, assigned);
  std::vector<Tensor> model = state.model;
  std::vector<Tensor> optimizer = state.optimizer;
  for (auto value = assigned; const std::size_t at : findings.assigned) model[at] = *value++;

  const Tensor finite = state.loss_scale ? all_finite(gradients) : Tensor();
  if (options_.clip_norm) gradients = optim::clip_by_global_norm(gradients, *options_.clip_norm);
  learner_.update(model, optimizer, detail::with_zeros(gradients, model, layout_.roles));
  // An optimiser may have let wider gradients promote what it keeps.
  const auto narrow = [](const Tensor& next, const Tensor& before) {
    return next.dtype() == before.dtype() || is_plain_fraction(before)
               ? next
               : astype(next, before.dtype());
  };
  model = tree::map(narrow, model, state.model);
  optimizer = tree::map(narrow, optimizer, state.optimizer);
  if (state.loss_scale) {
    model = select_tree(finite, model, state.model);
    optimizer = select_tree(finite, optimizer, state.optimizer);
    state.loss_scale->update(finite);
  }
  detail::set_leaves(state.model, model);
  detail::set_leaves(state.optimizer, optimizer);
  return findings.values[0];
}

Step::Parcel Step::pack(const Findings& findings, const Batch& batch) {
  const double share =
      static_cast<double>(batch.end - batch.begin) / static_cast<double>(batch.size);
  Parcel parcel;
  parcel.assigned = findings.assigned;
  std::vector<Tensor> pieces;
  for (const Tensor& value : findings.values) {
    if (is_floating(value.dtype())) {
      pieces.push_back(flatten(value));
    } else {
      parcel.exact.push_back(value);
    }
  }
  // The loss comes first, and is float32 or float64, so the whole is too.
  const Tensor whole = concat(pieces);
  parcel.weighted = share > 0 ? whole * share : zeros_like(whole);
  return parcel;
}

Findings Step::unpack(const Parcel& parcel, const State& state) const {
  Findings findings{.values = {parcel.weighted(0)}, .assigned = parcel.assigned};
  std::int64_t next = 1;
  const auto piece_like = [&](const Tensor& leaf) {
    const std::int64_t first = std::exchange(next, next + leaf.size());
    return reshape(parcel.weighted(slice(first, next)), leaf.shape());
  };
  for (std::size_t at = 0; at < state.model.size(); ++at) {
    if (layout_.roles[at] != detail::Role::differentiated) continue;
    findings.values.push_back(piece_like(state.model[at]));
  }
  for (auto exact = parcel.exact.begin(); const std::size_t at : parcel.assigned) {
    const Tensor& leaf = state.model[at];
    findings.values.push_back(is_floating(leaf.dtype()) ? piece_like(leaf) : *exact++);
  }
  return findings;
}

}  // namespace jiffy::train
