#include "jiffy/transform/vmap.hpp"

#include <algorithm>
#include <iterator>

#include "base/fail.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/groups.hpp"

namespace jiffy::detail {
namespace {

using MappedAxis = std::optional<std::int64_t>;

class Mapping {
 public:
  Mapping(std::span<const Tensor> inputs, const std::vector<MappedArgument>& arguments,
          const VmapOptions& options)
      : size_(options.axis_size), out_axis_(options.out_axis) {
    if (!options.in_axes.empty() && options.in_axes.size() != arguments.size()) {
      fail("vmap: in_axes has {} entries, but the function has {} parameters",
           options.in_axes.size(), arguments.size());
    }
    if (size_ && *size_ < 0) fail("vmap: the axis_size cannot be {}", *size_);
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const MappedAxis axis = options.in_axes.empty() ? 0 : options.in_axes[at];
      for (const Tensor& leaf : inputs.subspan(inputs_.size(), arguments[at].leaves)) {
        inputs_.push_back({axis ? with_lanes_first(leaf, *axis, at) : leaf, axis.has_value()});
        if (arguments[at].is_state) state_axes_.push_back(axis);
      }
    }
    if (!size_)
      fail("vmap: no tensor is mapped, so give the number of calls as {{.axis_size = n}}");
  }

  std::vector<Tensor> run(const LeafFunction& body) const {
    std::vector<Tensor> traced;
    const Recording recording = trace(body, traced);
    std::vector<Lanes> inputs;
    std::ranges::copy_if(inputs_, std::back_inserter(inputs), &Lanes::is_batched);
    for (const Tensor& captured : recording.captured) inputs.push_back({captured});

    std::vector<Tensor> outputs;
    // Only all the lanes together can tell that they agree on an output.
    const bool maps_all = std::ranges::count(state_axes_, MappedAxis()) == 0;
    const auto replay = maps_all ? replay_in_groups : replay_batched;
    for (const Lanes& output : replay(recording.graph, inputs, *size_)) {
      const MappedAxis axis = axis_of_output(outputs.size());
      if (axis) {
        const Tensor lanes = output.batched(*size_);
        outputs.push_back(move_axes(lanes, 0, normalize_axis("vmap", *axis, lanes.shape().size())));
      } else if (output.is_batched) {
        fail(
            "vmap: each call gives a different value to a {}{} in state that they share; map over "
            "that argument too, or return the value",
            output.tensor.dtype(), traced[outputs.size()].shape());
      } else {
        const Tensor& own = traced[outputs.size()];
        outputs.push_back(Trace::is_leaked(node_of(own)) ? weak_if(node_of(own).weak, output.tensor)
                                                         : own);
      }
    }
    return outputs;
  }

 private:
  MappedAxis axis_of_output(std::size_t at) const {
    return at < state_axes_.size() ? state_axes_[at] : out_axis_;
  }

  Tensor with_lanes_first(const Tensor& leaf, std::int64_t axis, std::size_t argument) {
    if (axis < -leaf.ndim() || axis >= leaf.ndim()) {
      fail(
          "vmap: a {}{} in argument {} has no axis {} to map over; share that argument, with "
          "std::nullopt in in_axes, or for an Rng pass split(n)",
          leaf.dtype(), leaf.shape(), argument, axis);
    }
    if (size_ && *size_ != leaf.shape(axis)) {
      fail("vmap: axis {} of shape {}, in argument {}, must have the batch's extent, {}", axis,
           leaf.shape(), argument, *size_);
    }
    size_ = leaf.shape(axis);
    return move_axes(leaf, normalize_axis("vmap", axis, leaf.shape().size()), 0);
  }

  /// Shared inputs are passed as they are, and so are captured.
  Recording trace(const LeafFunction& body, std::vector<Tensor>& outputs) const {
    Trace trace(Trace::Kind::body, size_);
    std::vector<Tensor> inputs;
    inputs.reserve(inputs_.size());
    for (const auto& [x, is_batched] : inputs_) {
      inputs.push_back(is_batched ? trace.input(without_axes(x.shape(), axis_bit(0)), x.dtype())
                                  : x);
    }
    for (const Tensor& output : body(inputs)) {
      outputs.push_back(axis_of_output(outputs.size()) ? strong(output) : output);
    }
    return trace.finish(outputs);
  }

  std::optional<std::int64_t> size_;
  std::int64_t out_axis_;
  std::vector<Lanes> inputs_;
  std::vector<MappedAxis> state_axes_;
};

}  // namespace

std::vector<Tensor> vmap_leaves(const LeafFunction& body, std::span<const Tensor> inputs,
                                const std::vector<MappedArgument>& arguments,
                                const VmapOptions& options) {
  return Mapping(inputs, arguments, options).run(body);
}

}  // namespace jiffy::detail
