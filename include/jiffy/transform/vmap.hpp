#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/leaf_call.hpp"

namespace jiffy {

struct VmapOptions {
  /// For each parameter, the axis to map over in all its tensors, or `std::nullopt` to give every
  /// call the whole argument. If empty, it is axis 0 for all.
  std::vector<std::optional<std::int64_t>> in_axes = {};
  /// Where the mapped axis goes in each tensor of the result.
  std::int64_t out_axis = 0;
  /// The number of calls. Needed only when no tensor is mapped.
  std::optional<std::int64_t> axis_size = {};
};

namespace detail {

struct MappedArgument {
  std::size_t leaves;
  bool is_state;
};

/// `vmap` over flat lists. `body` returns the state's leaves first.
std::vector<Tensor> vmap_leaves(const LeafFunction& body, std::span<const Tensor> inputs,
                                const std::vector<MappedArgument>& arguments,
                                const VmapOptions& options);

template <class Function, class = Signature<Function>>
class Mapped;

template <class Function, class Returned, class... Parameters>
class Mapped<Function, Returned(Parameters...)> : public Wrapper<Function> {
 public:
  Mapped(Function function, VmapOptions options)
      : Wrapper<Function>(std::move(function)), options_(std::move(options)) {}

  std::remove_cvref_t<Returned> operator()(Argument<Parameters>... arguments) const {
    const auto transform = [&](const LeafFunction& body, std::span<const Tensor> inputs) {
      return vmap_leaves(body, inputs, {{tree::leaves(arguments).size(), is_state<Parameters>}...},
                         options_);
    };
    return LeafCall<Returned(Parameters...)>::run("vmap", this->wrapped(), transform, arguments...);
  }

  template <class Self, class V>
    requires IsModel<Function>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    const VmapOptions& options = self.options_;
    const auto settings = std::tie(options.in_axes, options.out_axis, options.axis_size);
    walk(settings, visitor);
    Wrapper<Function>::jiffy_walk(self, visitor, frozen);
  }

 private:
  VmapOptions options_;
};

}  // namespace detail

/// A function with the same parameters, which calls `function` for each position along an axis of
/// its arguments and stacks the results. It is traced once, and each operation works on the whole
/// batch. Mapped state is written back along its own axis; state that is shared must stay so.
template <class Function>
auto vmap(Function function, VmapOptions options = {}) {
  return detail::Mapped<Function>(std::move(function), std::move(options));
}

}  // namespace jiffy
