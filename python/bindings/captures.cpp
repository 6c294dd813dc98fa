#include "captures.hpp"

#include <algorithm>
#include <utility>

#include "jiffy/tensor/handle.hpp"

namespace jiffy::python {
namespace {

bool is_like(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         detail::is_plain_number(a) == detail::is_plain_number(b);
}

/// The position and the value of each node that could lead to something that changes.
nb::list settings_in(const Structure& arguments) {
  nb::list settings;
  for (std::size_t at = 0; at < arguments.nodes.size(); ++at) {
    const nb::handle value = arguments.nodes[at].value;
    if (value.is_valid()) settings.append(nb::make_tuple(at, value));
  }
  return settings;
}

}  // namespace

Captures::Captures(nb::handle function, Structure arguments, const Reading& reading)
    : arguments_(std::move(arguments)),
      seen_(reading.values()),
      variable_count_(reading.variable_count()) {
  nb::list handles;
  nb::list dropped;
  for (const nb::object& handle : reading.handles()) {
    if (Py_REFCNT(handle.ptr()) == 1) dropped.append(handle);
    handles.append(handle);
  }
  reads_ = nb::handle(package.reads)(function, reading.frames(), reading.tree_classes(),
                                     settings_in(arguments_));
  watchlist_ = std::make_shared<const Watchlist>(reads_.attr("first_steps")(handles, dropped));
  // A debugger's prompt hides the code that runs.
  if (reading.frames().empty()) expire();
}

Captures::Fit Captures::fit(Watchlist::Found& found, const Structure* arguments) const {
  // Checking can run Python, and so let another thread replace the list.
  const std::shared_ptr<const Watchlist> watchlist = watchlist_;
  if (!watchlist->holds(arguments == nullptr ? arguments_ : *arguments, found)) return Fit::none;
  Fit fit = Fit::exact;
  for (std::size_t at = 0; at < seen_.size(); ++at) {
    const Tensor& now = tensor_in(found.tensors[at]);
    if (detail::is_same_tensor(now, seen_[at])) continue;
    if (!is_like(now, seen_[at])) return Fit::none;
    fit = std::max(fit, at < variable_count_ ? Fit::new_variables : Fit::new_tensors);
  }
  return fit;
}

std::vector<std::vector<nb::object>> Captures::next_variables(const Watchlist::Found& found) const {
  std::vector<nb::object> own;
  std::vector<nb::object> changing;
  std::vector<nb::object> all;
  for (std::size_t at = 0; at < seen_.size(); ++at) {
    const nb::object& handle = all.emplace_back(nb::borrow(found.tensors[at]));
    if (at < variable_count_) own.push_back(handle);
    if (at < variable_count_ || !detail::is_same_tensor(tensor_in(handle), seen_[at]))
      changing.push_back(handle);
  }
  if (own.empty() || changing.size() == own.size()) return {own, changing};
  return {own, changing, all};
}

Tensors Captures::values_of_variables(const Watchlist::Found& found) const {
  Tensors values;
  values.reserve(variable_count_);
  for (std::size_t at = 0; at < variable_count_; ++at)
    values.push_back(tensor_in(found.tensors[at]));
  return values;
}

void Captures::set_constants(const Tensors& variables, Held<Tensors> constants) {
  std::ranges::copy(variables, seen_.begin());
  constants_ = std::move(constants);
}

void Captures::accept_side_effects(const Watchlist::Found& before) {
  Watchlist::Found now;
  if (fit(now) != Fit::none) return;
  nb::list handles;
  for (PyObject* handle : before.tensors) handles.append(nb::handle(handle));
  watchlist_ = std::make_shared<const Watchlist>(reads_.attr("steps")(handles));
}

int Captures::traverse(visitproc visit, void* arg) const {
  Py_VISIT(reads_.ptr());
  if (const int status = arguments_.traverse(visit, arg)) return status;
  return watchlist_->traverse(visit, arg);
}

}  // namespace jiffy::python
