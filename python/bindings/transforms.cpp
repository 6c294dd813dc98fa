// The transforms, over flat lists of tensors. Python takes the trees apart and puts them together.

#include "define.hpp"
#include "jiffy/transform/checkpoint.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/custom_vjp.hpp"
#include "jiffy/transform/data_parallel.hpp"
#include "jiffy/transform/grad.hpp"
#include "jiffy/transform/jacobian.hpp"
#include "jiffy/transform/jvp.hpp"
#include "jiffy/transform/vjp.hpp"
#include "jiffy/transform/vmap.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

using detail::LeafFunction;
using detail::Tape;
using Flags = std::vector<bool>;
using MappedAxes = std::vector<std::optional<Integer>>;

Tensors call_watched(Tape& tape, const LeafFunction& body, const Tensors& inputs,
                     const Flags& frozen) {
  Tensors watched;
  for (const Tensor& x : inputs) watched.push_back(tape.watch(x, frozen.at(watched.size())));
  return body(watched);
}

void bind_derivatives(nb::module_& m) {
  define(m, "stop_gradient", stop_gradient);
  define(
      m, "grad", +[](const LeafFunction& body, const Tensors& inputs, const Flags& frozen) {
        Tape tape;
        return detail::gradients_of(call_watched(tape, body, inputs, frozen).at(0), tape);
      });
  define(
      m, "jacobian", +[](const LeafFunction& body, const Tensors& inputs, const Flags& frozen) {
        Tape tape;
        return detail::jacobian_blocks(call_watched(tape, body, inputs, frozen), tape);
      });
  define(
      m, "jvp",
      +[](const LeafFunction& body, const Tensors& inputs, const Flags& frozen,
          const Tensors& tangents) {
        Tape tape(Tape::Sweeps::forward_only);
        Tensors values = call_watched(tape, body, inputs, frozen);
        const Tensors derivatives = detail::tangents_of(values, tape, tangents);
        return pack(values, derivatives);
      });
  // The residuals go to Python apart from the sweep, to be a tree's leaves.
  define(
      m, "vjp", +[](const LeafFunction& body, const Tensors& inputs, const Flags& frozen) {
        Tape tape;
        const Tensors values = call_watched(tape, body, inputs, frozen);
        detail::TracedSweep sweep(tape, values);
        const Tensors residuals = detail::take_leaves(sweep);
        return pack(hold(sweep), std::get<0>(sweep.jiffy_fields()), residuals);
      });
  define(
      m, "pull_back",
      +[](const Held<detail::TracedSweep>& sweep, const Tensors& residuals,
          const Tensors& cotangents) {
        if (residuals.size() != std::get<1>(sweep->jiffy_fields()).size())
          throw BadArgument("the number of residuals has changed");
        return detail::with_leaves(*sweep, residuals)(cotangents);
      });

  define(m, "is_differentiating", detail::CustomCall::is_needed);
  // `forward` returns the values and the residuals.
  define(
      m, "custom_vjp",
      +[](nb::handle forward, const LeafFunction& backward, const Tensors& arguments) {
        const detail::CustomCall call(arguments);
        const auto returned = read<std::vector<Tensors>>(forward(write(call.stand_ins())));
        return call.finish(returned.at(0), returned.at(1), backward);
      });
}

std::vector<detail::MappedArgument> mapped_arguments(const std::vector<Integer>& sizes,
                                                     const Flags& is_state) {
  std::vector<detail::MappedArgument> arguments;
  arguments.reserve(sizes.size());
  for (const Integer size : sizes)
    arguments.push_back({static_cast<std::size_t>(size), is_state.at(arguments.size())});
  return arguments;
}

void bind_batching(nb::module_& m) {
  define(
      m, "vmap",
      +[](const LeafFunction& body, const Tensors& inputs, const std::vector<Integer>& sizes,
          const Flags& is_state, const MappedAxes& axes, std::optional<Integer> axis_size) {
        return detail::vmap_leaves(body, inputs, mapped_arguments(sizes, is_state),
                                   {.in_axes = axes, .axis_size = axis_size});
      });
  define(
      m, "data_parallel",
      +[](const LeafFunction& body, const Tensors& inputs, const std::vector<Integer>& sizes,
          const Flags& is_state, const MappedAxes& axes, Integer streams) {
        return detail::data_parallel_leaves(body, inputs, mapped_arguments(sizes, is_state),
                                            {streams, axes});
      });
}

void bind_control_flow(nb::module_& m) {
  define(
      m, "checkpoint", +[](const LeafFunction& body, const Tensors& inputs) {
        return detail::checkpoint_leaves(body, inputs);
      });
  define(
      m, "scan",
      +[](const LeafFunction& body, const Tensors& carries, const Tensors& xs,
          std::optional<Integer> length,
          bool reverse) { return detail::scan_leaves(body, carries, xs, {length, reverse}); });
  define(m, "cond", detail::cond_leaves);
  define(m, "switch", detail::switch_leaves);
  define(
      m, "while_loop",
      +[](const LeafFunction& condition, const LeafFunction& body, const Tensors& carries) {
        const auto proceeds = [&](std::span<const Tensor> given) { return condition(given).at(0); };
        return detail::while_leaves(proceeds, body, carries);
      });
  define(
      m, "fori_loop",
      +[](const Tensor& lower, const Tensor& upper, const LeafFunction& body,
          const Tensors& carries) { return detail::fori_leaves(lower, upper, body, carries); });
}

}  // namespace

void bind_transforms(nb::module_& m) {
  bind_derivatives(m);
  bind_batching(m);
  bind_control_flow(m);
}

}  // namespace jiffy::python
