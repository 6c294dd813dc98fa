#include "train/state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "jiffy/ops/dtypes.hpp"
#include "train/leaf.hpp"

namespace jiffy::train {
namespace {

using detail::AnyTree;
using detail::Role;

std::vector<std::string> paths_of(const AnyTree& tree) {
  std::vector<std::string> paths;
  detail::PathVisitor path;
  tree({.on_leaf = [&](Tensor& /*leaf*/, bool /*frozen*/) { paths.push_back(path.path()); },
        .path = &path});
  return paths;
}

/// Appends the tree's structure and shapes, and throws unless it has `count` tensors.
void survey(const char* what, const AnyTree& tree, std::size_t count, std::string& structure) {
  std::size_t found = 0;
  tree({.on_leaf =
            [&](Tensor& leaf, bool /*frozen*/) {
              ++found;
              for (const std::int64_t extent : leaf.shape())
                structure.append(reinterpret_cast<const char*>(&extent), sizeof extent);
            },
        .on_fixed =
            [&](const detail::Setting& setting) {
              structure.append(static_cast<const char*>(setting.bytes), setting.size);
            }});
  if (found == count) return;
  throw Error(
      fmt::format("fit: a callback gave the {} {} tensors in place of {}; end this run, and "
                  "start another with the new one",
                  what, found, count));
}

void exchange_tensors(const AnyTree& tree, std::vector<Tensor>& tensors) {
  auto next = tensors.begin();
  tree({.on_leaf = [&](Tensor& leaf, bool /*frozen*/) { std::swap(leaf, *next++); }});
}

}  // namespace

std::vector<Tensor> tensors_of(const AnyTree& tree) {
  std::vector<Tensor> tensors;
  tree({.on_leaf = [&](Tensor& leaf, bool /*frozen*/) { tensors.push_back(leaf); }});
  return tensors;
}

Layout::Layout(const detail::Learner& learner)
    : model(paths_of(learner.model)), optimizer(paths_of(learner.optimizer)) {
  learner.model({.on_leaf = [&](Tensor& leaf, bool frozen) {
    roles.push_back(detail::role_of(leaf, frozen, true));
  }});
  if (std::ranges::count(roles, Role::differentiated) == 0) {
    throw Error(
        "fit: the model has nothing to train: none of the tensors in its tree is "
        "floating-point and outside a Frozen");
  }
  const auto found = std::ranges::find(optimizer, "rate");
  if (found != optimizer.end()) rate = static_cast<std::size_t>(found - optimizer.begin());
}

State initial_state(const detail::Learner& learner, const Layout& layout,
                    const FitOptions& options) {
  const auto [values, gradients] = options.precision;
  State state;
  state.model = tensors_of(learner.model);
  state.optimizer = tensors_of(learner.optimizer);
  const auto as_master = [least = master_dtype(values.value_or(float32))](const Tensor& x) {
    return asarray(x, result_type(asarray(x).dtype(), least));
  };
  for (std::size_t at = 0; at < state.model.size(); ++at) {
    if (layout.roles[at] == Role::differentiated) state.model[at] = as_master(state.model[at]);
  }
  for (Tensor& leaf : state.optimizer) {
    if (detail::role_of(leaf, false, false) == Role::cast) leaf = as_master(leaf);
  }
  if (is_half(values.value_or(float32)) || is_half(gradients.value_or(float32))) {
    state.loss_scale.emplace(options.loss_scale);
  }
  if (learner.needs_rng) state.rng.emplace(options.seed);
  return state;
}

void in_evaluation_mode(const AnyTree& model, const std::function<void()>& function) {
  std::vector<bool> modes;
  model({.on_mode = [&](bool& mode) { modes.push_back(std::exchange(mode, false)); }});
  const auto restore = [&] {
    std::size_t next = 0;
    model({.on_mode = [&](bool& mode) { mode = next < modes.size() ? modes[next++] : mode; }});
  };
  try {
    function();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

void give_back(State& state, const detail::Learner& learner) {
  exchange_tensors(learner.model, state.model);
  exchange_tensors(learner.optimizer, state.optimizer);
  for (Tensor& leaf : state.model) leaf = Tensor();
  for (Tensor& leaf : state.optimizer) leaf = Tensor();
}

void take_over(State& state, const detail::Learner& learner) {
  state.structure.clear();
  survey("model", learner.model, state.model.size(), state.structure);
  survey("optimiser", learner.optimizer, state.optimizer.size(), state.structure);
  exchange_tensors(learner.model, state.model);
  exchange_tensors(learner.optimizer, state.optimizer);
}

}  // namespace jiffy::train
