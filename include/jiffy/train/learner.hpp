#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/nn/training.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/train/precision.hpp"
#include "jiffy/transform/leaf_call.hpp"

// What `fit` is given, as the loop sees it: without its types, as flat lists of tensors.

namespace jiffy::detail {

/// A visitor for `walk` that is not a template. Any of its fields may be left empty.
struct TreeWalker {
  std::function<void(Tensor&, bool frozen)> on_leaf = {};
  std::function<void(const Setting& setting)> on_fixed = {};
  /// Without it, a layer's mode is a setting like any other.
  std::function<void(bool& is_training)> on_mode = {};
  /// It is kept at the child being visited.
  PathVisitor* path = nullptr;

  void leaf(Tensor& tensor, bool frozen) const {
    if (on_leaf) on_leaf(tensor, frozen);
  }
  void fixed(const Setting& setting) const {
    if (on_fixed) on_fixed(setting);
  }
  void mode(nn::Training& field) const {
    on_mode ? on_mode(field.value) : walk(field.value, *this);
  }
  template <class Name>
  void enter(const Name& name) const {
    if (path != nullptr) path->enter(name);
  }
  void leave() const {
    if (path != nullptr) path->leave();
  }
};

/// Walks one of the caller's trees.
using AnyTree = std::function<void(const TreeWalker&)>;

struct Learner {
  AnyTree model;
  AnyTree optimizer;
  std::vector<Tensor> examples;
  std::vector<Role> example_roles;
  /// The loss of a batch. It may assign to the model's leaves. `rng` is null unless it is needed.
  std::function<Tensor(std::span<Tensor> model, Rng* rng, std::span<const Tensor> batch)> loss;
  bool needs_rng = false;
  /// Assigns the model's and the optimiser's next leaves, given a gradient for each of the model's.
  std::function<void(std::span<Tensor> model, std::span<Tensor> optimizer,
                     std::span<const Tensor> gradients)>
      update;
};

/// Throws unless a loss that takes `parameters` tensors can be given `leaves`.
void check_loss_arity(std::size_t parameters, std::size_t leaves);

/// `with_leaves` of a tree that is given new values after each step. Its own are not used, so the
/// step must not be compiled again for them.
template <class Tree>
Tree shaped_like(const Tree& tree, std::span<const Tensor> leaves) {
  const Unobserved unobserved;
  return with_leaves(tree, leaves);
}

/// Copies out the leaves of a changed copy of `original`.
template <class Tree>
void copy_leaves(const Tree& changed, const Tree& original, std::span<Tensor> leaves) {
  check_same_structure("fit: the state before and after a step", structure_of(original),
                       structure_of(changed));
  std::ranges::copy(tree::leaves(changed), leaves.begin());
}

/// Calls a loss whose parameters after the model are these.
template <class... Batch>
struct LossCall {
  static constexpr bool kNeedsRng = false;

  template <class Loss, class Examples, class... Leading>
  static Tensor run(Loss& loss, Rng* /*rng*/, const Examples& examples,
                    std::span<const Tensor> batch, Leading&... leading) {
    if constexpr ((std::same_as<std::remove_cvref_t<Batch>, Tensor> && ...)) {
      check_loss_arity(sizeof...(Batch), batch.size());
      return [&]<std::size_t... At>(std::index_sequence<At...>) {
        return loss(leading..., batch[At]...);
      }(std::index_sequence_for<Batch...>());
    } else {
      static_assert(sizeof...(Batch) == 1,
                    "a loss takes the model, then an Rng& if it needs one, and then the batch: as "
                    "a tree like the examples, or as one Tensor for each of their leaves");
      return loss(leading..., with_leaves(AsTree<Examples>(examples), batch));
    }
  }
};

template <class... Batch>
struct LossCall<Rng&, Batch...> {
  static constexpr bool kNeedsRng = true;

  template <class Loss, class Examples, class Model>
  static Tensor run(Loss& loss, Rng* rng, const Examples& examples, std::span<const Tensor> batch,
                    Model& model) {
    return LossCall<Batch...>::run(loss, nullptr, examples, batch, model, *rng);
  }
};

template <class Signature>
struct LossCallFor;
template <class Result, class Model, class... Rest>
struct LossCallFor<Result(Model, Rest...)> : LossCall<Rest...> {};

/// The result refers to the arguments.
template <class Model, class Optimizer, class Loss, class Examples>
Learner learner_of(Model& model, Optimizer& optimizer, Loss& loss, const Examples& examples) {
  using Call = LossCallFor<Signature<Loss>>;
  Learner learner;
  learner.model = [&](const TreeWalker& walker) { walk(model, walker); };
  learner.optimizer = [&](const TreeWalker& walker) { walk(optimizer, walker); };
  each_leaf(examples, [&](const Tensor& leaf, bool frozen) {
    learner.examples.push_back(leaf);
    learner.example_roles.push_back(role_of(leaf, frozen, false));
  });
  learner.loss = [&](std::span<Tensor> leaves, Rng* rng, std::span<const Tensor> batch) {
    Model copy = shaped_like(model, leaves);
    Tensor value = Call::run(loss, rng, examples, batch, copy);
    copy_leaves(copy, model, leaves);
    return value;
  };
  learner.needs_rng = Call::kNeedsRng;
  learner.update = [&](std::span<Tensor> model_leaves, std::span<Tensor> optimizer_leaves,
                       std::span<const Tensor> gradients) {
    Model next_model = shaped_like(model, model_leaves);
    Optimizer next_optimizer = shaped_like(optimizer, optimizer_leaves);
    next_optimizer.update(next_model, shaped_like(model, gradients));
    copy_leaves(next_model, model, model_leaves);
    copy_leaves(next_optimizer, optimizer, optimizer_leaves);
  };
  return learner;
}

}  // namespace jiffy::detail
