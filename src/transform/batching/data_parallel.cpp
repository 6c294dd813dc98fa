// The function is traced once for each size of share, of which there are at most two. Its results
// are stacked by stream, and then summed by an ordinary reduction, whose order is fixed.
//
// An `Rng` may lie anywhere in a tree, and is only two uint64 leaves here. So each whole uint64
// leaf is traced, and those that turn out to be the keys of draws are made different for each
// stream.

#include "jiffy/transform/data_parallel.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "graph/work.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/loop.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/batch.hpp"
#include "transform/paths.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

/// A key for each of these streams, with their axes first. It is drawn from the far end of the
/// key's own sequence, which no counter reaches.
Tensor stream_keys(const Tensor& key, const Tensor& streams) {
  Shape shape = streams.shape();
  shape.resize(shape.size() + key.shape().size(), 1);
  return apply_binary(graph::Fn::threefry, key, detail::reshape(~convert(streams, uint64), shape));
}

/// The streams whose shares have one size.
struct Shares {
  std::int64_t streams = 0;
  std::int64_t rows = 0;
  /// Its parameters are the cut inputs, and then the possible keys. Its outputs are those that
  /// depend on them.
  Recording recording = {graph::Graph(), {}};
  /// For each of its parameters.
  std::vector<bool> is_key = {};
  /// All of the function's outputs. One that depends on its share has only a shape and a type here.
  std::vector<Tensor> outputs = {};
};

class Streams {
 public:
  Streams(std::span<const Tensor> inputs, const std::vector<MappedArgument>& arguments,
          const DataParallelOptions& options)
      : inputs_(inputs) {
    if (options.streams < 1)
      fail("data_parallel: streams must be 1 or more, not {}", options.streams);
    if (!options.in_axes.empty() && options.in_axes.size() != arguments.size()) {
      fail("data_parallel: in_axes has {} entries, but the function has {} parameters",
           options.in_axes.size(), arguments.size());
    }
    for (std::size_t at = 0, first = 0; at < arguments.size(); first += arguments[at++].leaves) {
      const auto [leaves, is_state] = arguments[at];
      std::optional<std::int64_t> axis;
      if (!options.in_axes.empty()) axis = options.in_axes[at];
      if (options.in_axes.empty() && at > 0 && !is_state) axis = 0;
      if (is_state) state_count_ += leaves;
      if (is_state && axis) {
        fail(
            "data_parallel: argument {} is state, which cannot be cut; give it std::nullopt in "
            "in_axes",
            at);
      }
      for (std::size_t leaf = first; leaf < first + leaves; ++leaf) {
        if (axis) cut(leaf, *axis, at);
        if (!axis && inputs[leaf].dtype() == uint64) possible_keys_.push_back(leaf);
      }
    }
    if (cuts_.empty()) fail("data_parallel: no tensor holds a batch; give its axis in in_axes");
    count_ = std::min(options.streams, rows_);
  }

  std::vector<Tensor> run(const LeafFunction& body) {
    if (count_ <= 1) return body(inputs_);
    const std::int64_t larger = rows_ % count_;
    if (larger > 0) groups_.push_back(trace(body, larger, rows_ / count_ + 1));
    groups_.push_back(trace(body, count_ - larger, rows_ / count_));
    find_varying_outputs();

    const graph::Graph& graph = groups_[0].recording.graph;
    // Tiny streams gain more from filling each other's vectors than from another thread.
    const bool is_tiny = work_of(graph) * static_cast<double>(count_) < graph::kLeastThreadedWork &&
                         !graph.has_effects();
    const std::vector<std::vector<Tensor>> stacks = is_tiny ? run_in_lanes() : run_in_loop();
    std::vector<Tensor> outputs = groups_[0].outputs;
    for (std::size_t at = 0, next = 0; at < outputs.size(); ++at) {
      const bool varies = next < varying_.size() && varying_[next] == at;
      outputs[at] = varies ? merged(stacks, next++) : merged_by_size(at);
    }
    return outputs;
  }

 private:
  struct Cut {
    std::size_t input;
    std::size_t axis;
  };

  void cut(std::size_t input, std::int64_t axis, std::size_t argument) {
    const Tensor& x = inputs_[input];
    if (axis < -x.ndim() || axis >= x.ndim()) {
      fail(
          "data_parallel: a {}{} in argument {} has no axis {} to cut; give every stream that "
          "argument, with std::nullopt in in_axes",
          x.dtype(), x.shape(), argument, axis);
    }
    if (!cuts_.empty() && x.shape(axis) != rows_) {
      fail("data_parallel: axis {} of shape {}, in argument {}, must have the batch's extent, {}",
           axis, x.shape(), argument, rows_);
    }
    rows_ = x.shape(axis);
    cuts_.push_back({input, normalize_axis("data_parallel", axis, x.shape().size())});
  }

  Shares trace(const LeafFunction& body, std::int64_t streams, std::int64_t rows) const {
    Shares shares{streams, rows};
    Trace trace(Trace::Kind::body);
    std::vector<Tensor> inputs(inputs_.begin(), inputs_.end());
    for (const auto [input, axis] : cuts_) {
      Shape shape = inputs_[input].shape();
      shape[axis] = rows;
      inputs[input] = trace.input(shape, inputs_[input].dtype());
    }
    for (const std::size_t at : possible_keys_)
      inputs[at] = trace.input(inputs_[at].shape(), uint64);
    for (const Tensor& output : body(inputs)) shares.outputs.push_back(output);
    shares.recording = trace.finish(shares.outputs);
    if (!possible_keys_.empty()) shares.is_key = random_keys(shares.recording.graph);
    return shares;
  }

  void find_varying_outputs() {
    if (groups_.front().outputs.size() != groups_.back().outputs.size()) {
      fail(
          "data_parallel: the result has {} tensors for one share and {} for another; return means "
          "over the rows",
          groups_.front().outputs.size() - state_count_,
          groups_.back().outputs.size() - state_count_);
    }
    for (std::size_t at = 0; at < groups_[0].outputs.size(); ++at) {
      const Tensor& first = groups_.front().outputs[at];
      const Tensor& last = groups_.back().outputs[at];
      if (first.shape() != last.shape() || first.dtype() != last.dtype()) {
        fail(
            "data_parallel: a result is {}{} for one share and {}{} for another; return means over "
            "the rows",
            first.dtype(), first.shape(), last.dtype(), last.shape());
      }
      const bool reads_share = Trace::is_leaked(node_of(first)) || Trace::is_leaked(node_of(last));
      if (reads_share && !is_inexact(first.dtype()) && at >= state_count_) {
        fail(
            "data_parallel: a {}{} result cannot be averaged over the streams; convert it with "
            "astype, or if it is an Rng's, change that as state and do not return it",
            first.dtype(), first.shape());
      }
      if (reads_share) varying_.push_back(at);
    }
    for (Shares& group : groups_) {
      std::vector<graph::NodeId>& outputs = group.recording.graph.outputs;
      for (std::size_t at = 0; at < varying_.size(); ++at) outputs[at] = outputs[varying_[at]];
      outputs.resize(varying_.size());
    }
  }

  /// Each of these gives, for each group, its varying outputs stacked by stream.
  std::vector<std::vector<Tensor>> run_in_lanes() const {
    std::vector<std::vector<Tensor>> stacks;
    std::int64_t start = 0;
    std::int64_t first = 0;
    for (const Shares& group : groups_) {
      std::vector<Lanes> inputs;
      inputs.reserve(group.recording.graph.parameters().size());
      for (const auto [input, axis] : cuts_) {
        inputs.push_back({side_by_side(inputs_[input], axis, start, group), true});
      }
      for (const std::size_t at : possible_keys_) {
        const bool is_key = group.is_key[inputs.size()];
        inputs.push_back(
            {is_key ? stream_keys(inputs_[at], iota(group.streams, int64) + first) : inputs_[at],
             is_key});
      }
      for (const Tensor& captured : group.recording.captured) inputs.push_back({captured});
      std::vector<Tensor>& stack = stacks.emplace_back();
      for (const Lanes& output : replay_batched(group.recording.graph, inputs, group.streams)) {
        stack.push_back(output.batched(group.streams));
      }
      start += group.streams * group.rows;
      first += group.streams;
    }
    return stacks;
  }

  static Tensor side_by_side(const Tensor& x, std::size_t axis, std::int64_t start,
                             const Shares& group) {
    graph::View shares = graph::View::origin(x.shape().size());
    shares.start[axis] = start;
    shares.add_axis(group.streams, axis, group.rows);
    Shape shape{group.streams};
    for (std::size_t at = 0; at < x.shape().size(); ++at) {
      shape.push_back(at == axis ? group.rows : x.shape()[at]);
      shares.add_axis(shape.back(), at);
    }
    return view(x, shares, shape);
  }

  /// One loop serves both groups, so that their streams can run at the same time.
  std::vector<std::vector<Tensor>> run_in_loop() const {
    const Shares& smaller = groups_.back();
    const std::int64_t larger_count = count_ - smaller.streams;
    const auto step = [&](std::span<const Tensor> given) {
      const Tensor& stream = given[0];
      const Tensor start = stream * smaller.rows + minimum(stream, larger_count);
      const auto branch = [&](const Shares& group) {
        return [&](std::span<const Tensor> /*none*/) { return run_share(group, stream, start); };
      };
      if (larger_count == 0) return run_share(smaller, stream, start);
      return cond_leaves(stream < larger_count, branch(groups_.front()), branch(smaller));
    };
    const Tensor numbers = iota(count_, int64);
    const std::vector<Tensor> results =
        record_loop("data_parallel", {.length = count_, .parallel = true}, step, {}, {&numbers, 1});

    std::vector<std::vector<Tensor>> stacks;
    std::int64_t first = 0;
    for (const Shares& group : groups_) {
      std::vector<Tensor>& stack = stacks.emplace_back();
      for (const Tensor& result : results)
        stack.push_back(range_along(result, 0, first, group.streams));
      first += group.streams;
    }
    return stacks;
  }

  std::vector<Tensor> run_share(const Shares& group, const Tensor& stream,
                                const Tensor& start) const {
    std::vector<Tensor> shares;
    shares.reserve(cuts_.size() + possible_keys_.size());
    for (const auto [input, axis] : cuts_) {
      shares.push_back(gather(inputs_[input], start, {.axis = axis, .width = group.rows}));
    }
    for (const std::size_t at : possible_keys_) {
      shares.push_back(group.is_key[shares.size()] ? stream_keys(inputs_[at], stream)
                                                   : inputs_[at]);
    }
    std::vector<Tensor> outputs =
        replay(group.recording.graph, joined(shares, group.recording.captured));
    for (Tensor& output : outputs) output = typed(output);
    return outputs;
  }

  Tensor merged(const std::vector<std::vector<Tensor>>& stacks, std::size_t at) const {
    const Tensor& like = groups_[0].outputs[varying_[at]];
    if (!is_inexact(like.dtype()))
      return weak_if(node_of(like).weak, position_along(stacks[0][at], 0, 0));
    Tensor total;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      const double weight = static_cast<double>(groups_[group].rows) / static_cast<double>(rows_);
      const Tensor part = reduce(graph::Fn::add, widened(stacks[group][at]), axis_bit(0)) * weight;
      total = total.has_value() ? total + part : part;
    }
    return weak_if(node_of(like).weak, convert(total, like.dtype()));
  }

  /// For an output that depends on nothing of a share but its size. Where the sizes give one value,
  /// that comes back exactly: a plain mean would round it, and a counter would drift.
  Tensor merged_by_size(std::size_t at) const {
    const Tensor& first = groups_.front().outputs[at];
    const Shares& smaller = groups_.back();
    if (!is_inexact(first.dtype()) || &node_of(first) == &node_of(smaller.outputs[at]))
      return first;
    const Tensor from = widened(first);
    const Tensor to = widened(smaller.outputs[at]);
    const double weight =
        static_cast<double>(smaller.streams * smaller.rows) / static_cast<double>(rows_);
    const Tensor mean = where(isinf(from), from + to, from + (to - from) * weight);
    return weak_if(node_of(first).weak, convert(mean, first.dtype()));
  }

  std::span<const Tensor> inputs_;
  std::vector<Cut> cuts_;
  /// The inputs that are uint64, and not cut.
  std::vector<std::size_t> possible_keys_;
  std::size_t state_count_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t count_ = 0;
  /// The larger shares first.
  std::vector<Shares> groups_;
  std::vector<std::size_t> varying_;
};

}  // namespace

std::vector<Tensor> data_parallel_leaves(const LeafFunction& body, std::span<const Tensor> inputs,
                                         const std::vector<MappedArgument>& arguments,
                                         const DataParallelOptions& options) {
  return Streams(inputs, arguments, options).run(body);
}

}  // namespace jiffy::detail
