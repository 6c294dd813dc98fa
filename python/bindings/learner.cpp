#include "learner.hpp"

#include <algorithm>
#include <utility>

#include "record.hpp"
#include "running.hpp"
#include "settings.hpp"

namespace jiffy::python {
namespace {

/// Whether the two differ in nothing but their tensors.
bool traces_alike(const Flattened& a, const Flattened& b) {
  const auto is_alike = [](const Flattened::Leaf& x, const Flattened::Leaf& y) {
    return (is_handle(x.value) && is_handle(y.value)) || is_same_setting(x.value, y.value);
  };
  return a.structure.iterates_like(b.structure) && std::ranges::equal(a.leaves, b.leaves, is_alike);
}

Tensors as_tensors(std::span<const Tensor> tensors) { return {tensors.begin(), tensors.end()}; }

/// Assigns the first of `values` to `leaves`, and returns the rest.
std::span<const Tensor> hand_out(std::span<const Tensor> values, std::span<Tensor> leaves) {
  std::ranges::copy(values.first(leaves.size()), leaves.begin());
  return values.subspan(leaves.size());
}

}  // namespace

template <class... Arguments>
Tensors PythonLearner::trace(const char* method, const Arguments&... arguments) {
  const WithGil gil;
  static_cast<void>(witness_.has_value());
  std::list<std::pair<Captures*, Watchlist::Found>> others;
  for (Captures& other : captures_) {
    others.emplace_back().first = &other;
    if (other.fit(others.back().second) == Captures::Fit::none) others.pop_back();
  }
  Reading reading({}, {});
  auto results = read<Tensors>(source_.attr(method)(write(arguments)...));
  reading.stop();
  for (const auto& [other, found] : others) other->accept_side_effects(found);
  const nb::object function = source_.attr("function");
  captures_.emplace_back(function, flat_.structure, reading);
  return results;
}

PythonLearner::PythonLearner(nb::handle source) : source_(source), trees_(source.attr("trees")) {
  refresh();
  learner_.model = [this](const detail::TreeWalker& walker) { walk(parts_[0], walker); };
  learner_.optimizer = [this](const detail::TreeWalker& walker) { walk(parts_[1], walker); };
  for (const nb::handle example : items_of(source.attr("examples"))) {
    const Tensor& leaf = learner_.examples.emplace_back(to_tensor(example[0]));
    learner_.example_roles.push_back(detail::role_of(leaf, read<bool>(example[1]), false));
  }
  learner_.needs_rng = read<bool>(source.attr("needs_rng"));
  learner_.loss = [this](std::span<Tensor> model, Rng* rng, std::span<const Tensor> batch) {
    const std::optional<Rng> own = rng == nullptr ? std::nullopt : std::optional(*rng);
    const Tensors results = trace("loss", as_tensors(model), own, as_tensors(batch));
    return hand_out(results, model).front();
  };
  learner_.update = [this](std::span<Tensor> model, std::span<Tensor> optimizer,
                           std::span<const Tensor> gradients) {
    const Tensors results =
        trace("update", as_tensors(model), as_tensors(optimizer), as_tensors(gradients));
    hand_out(hand_out(results, model), optimizer);
  };
}

PythonLearner::Part PythonLearner::read_part(nb::handle surveyed) {
  Part part;
  for (const nb::handle leaf : items_of(surveyed[0]))
    part.leaves.push_back({read<std::string>(leaf[0]), read<bool>(leaf[1])});
  for (const nb::handle given : items_of(surveyed[1])) {
    Part::Field& field = part.fields.emplace_back();
    field.path = read<std::string>(given[0]);
    const nb::object value = given[1];
    if (PyLong_Check(value.ptr())) {
      field.value = read<Integer>(value);
    } else if (PyFloat_Check(value.ptr())) {
      field.value = read<double>(value);
    } else {
      field.value = read<std::string>(value);
    }
  }
  return part;
}

/// A layer's mode is a field like any other here: Python itself sets the modes for validation.
void PythonLearner::walk(const Part& part, const detail::TreeWalker& walker) {
  if (!walker.on_leaf && !walker.on_fixed) return;
  const WithGil gil;
  if (is_stale_) refresh();
  for (const Part::Leaf& leaf : part.leaves) {
    walker.enter(leaf.path);
    walker.leaf(tensor_in(leaf.handle), leaf.is_frozen);
    walker.leave();
  }
  if (!walker.on_fixed) return;
  for (const Part::Field& field : part.fields)
    std::visit([&](const auto& x) { detail::walk_child(field.path, x, walker, false); },
               field.value);
}

void PythonLearner::refresh() {
  Flattened now = flatten(trees_, Shared::within_a_record);
  const bool is_alike = traces_alike(flat_, now);
  if (!is_alike) {
    const nb::object surveyed = source_.attr("survey")();
    parts_ = {read_part(surveyed[0]), read_part(surveyed[1])};
  }
  adopt_handles(now);
  flat_ = std::move(now);
  if (!is_alike || !has_same_captures()) {
    witness_ = Tensor();
    captures_.clear();
  }
  is_stale_ = false;
}

/// The loop moves each tensor out of its handle and back, so no handle may be there twice.
void PythonLearner::adopt_handles(const Flattened& trees) {
  std::vector<std::pair<const PyObject*, const std::string*>> paths;
  paths.reserve(trees.leaves.size());
  const Flattened::Leaf* next = trees.leaves.begin();
  for (Part& part : parts_) {
    for (Part::Leaf& leaf : part.leaves) {
      while (!is_handle(next->value)) ++next;
      leaf.handle = next++->value;
      paths.emplace_back(leaf.handle.ptr(), &leaf.path);
    }
  }
  std::ranges::sort(paths);
  const auto twice = std::ranges::adjacent_find(paths, {}, [](const auto& x) { return x.first; });
  if (twice == paths.end()) return;
  throw BadArgument("'" + *twice[0].second + "' and '" + *twice[1].second +
                    "' are one tensor; the model and the optimiser must hold each only once");
}

bool PythonLearner::has_same_captures() const {
  Watchlist::Found found;
  return std::ranges::all_of(
      captures_, [&](const Captures& each) { return each.fit(found) == Captures::Fit::exact; });
}

}  // namespace jiffy::python
