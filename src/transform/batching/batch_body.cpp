// Batching the nodes that have bodies: each becomes a new one, whose body is the old one batched.

#include <utility>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/composite.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/batch.hpp"
#include "transform/derivatives/custom.hpp"
#include "transform/paths.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

/// `a` in the lanes where `active` holds, and `b` in the others.
Tensor by_lane(const Tensor& active, const Tensor& a, const Tensor& b) {
  return where(laid_along(active, 0, a.shape().size()), a, b);
}

class BatchedScan {
 public:
  BatchedScan(const graph::Graph& graph, graph::NodeId id, std::span<const Lanes> inputs,
              std::int64_t size)
      : body_(graph.body(id)), loop_(graph::Scan::decode(graph.attributes(id))), size_(size) {
    std::vector<bool> given;
    for (const auto& [tensor, is_batched] : inputs) {
      inputs_.push_back({typed(tensor), is_batched});
      given.push_back(is_batched);
    }
    // A step may give the lanes of a carry different values although they began with one.
    differs_ = reached_results(Flow::lanes, graph.primitive(id), std::move(given));
    for (std::size_t at = 0; at < loop_.carries; ++at) {
      if (differs_[at]) inputs_[at] = {inputs_[at].batched(size_), true};
    }
  }

  std::vector<Lanes> run() const {
    if (loop_.guarded && differs_[0]) return run_diverging();
    return with_lanes_first(
        repeat([&](std::span<const Tensor> given) { return step(given); }, carries(), xs()));
  }

 private:
  /// Records the loop. Where a lane's part of a carry or of an output is shorter than a few
  /// vectors, the lanes' axis goes last, which is innermost in memory.
  std::vector<Tensor> repeat(const LeafFunction& body, std::vector<Tensor> carries,
                             std::span<const Tensor> xs = {}) const {
    constexpr std::int64_t kMostNarrow = 16;
    const std::size_t guards = loop_.guarded && differs_[0] ? 1 : 0;
    const auto is_turned = [&](std::size_t at) {
      if (at < guards || !differs_[at - guards] || loop_.length == 1) return false;
      const Dims shape = body_.shape(body_.outputs[at - guards]);
      return !shape.empty() && element_count(shape) <= std::min(kMostNarrow, size_ / 2);
    };
    const auto turned = [&](std::vector<Tensor> list) {
      for (std::size_t at = 0; at < list.size(); ++at) {
        if (is_turned(at)) list[at] = move_axes(list[at], 0, list[at].shape().size() - 1);
      }
      return list;
    };
    const auto turned_back = [&](std::vector<Tensor> list, std::size_t count) {
      for (std::size_t at = 0; at < count; ++at) {
        if (is_turned(at))
          list[at] = move_axes(list[at], list[at].shape().size() - 1, at < carries.size() ? 0 : 1);
      }
      return list;
    };
    const auto step = [&](std::span<const Tensor> given) {
      return turned(body(turned_back({given.begin(), given.end()}, carries.size())));
    };
    return turned_back(record_loop("vmap", loop_, step, turned(carries), xs),
                       guards + body_.outputs.size());
  }

  std::vector<Tensor> carries() const {
    std::vector<Tensor> list;
    list.reserve(loop_.carries);
    for (std::size_t at = 0; at < loop_.carries; ++at) list.push_back(inputs_[at].tensor);
    return list;
  }

  std::vector<Tensor> xs() const {
    std::vector<Tensor> list;
    for (const auto& [x, is_batched] : std::span(inputs_).subspan(loop_.carries, loop_.xs)) {
      list.push_back(is_batched ? move_axes(x, 0, 1) : x);
    }
    return list;
  }

  std::vector<Lanes> arguments(std::span<const Tensor> given) const {
    std::vector<Lanes> list = inputs_;
    for (std::size_t at = 0; at < given.size(); ++at) list[at].tensor = given[at];
    return list;
  }

  std::vector<Tensor> step(std::span<const Tensor> given) const {
    std::vector<Tensor> outputs;
    for (const Lanes& output : replay_batched(body_, arguments(given), size_)) {
      outputs.push_back(differs_[outputs.size()] ? output.batched(size_) : output.tensor);
    }
    return outputs;
  }

  std::vector<Lanes> with_lanes_first(std::span<const Tensor> results) const {
    std::vector<Lanes> list;
    for (const Tensor& result : results) {
      const std::size_t at = list.size();
      const bool is_stacked = at >= loop_.carries && differs_[at];
      list.push_back({is_stacked ? move_axes(result, 1, 0) : result, differs_[at]});
    }
    return list;
  }

  /// The lanes disagree on the guard. The loop runs while any of them would, and the others keep
  /// their carries.
  std::vector<Lanes> run_diverging() const {
    std::vector<Lanes> list(inputs_.begin(), inputs_.begin() + std::ssize(carries()));
    if (size_ == 0) return list;
    const Tensor guard = any(inputs_[0].tensor);
    const auto body = [&](std::span<const Tensor> given) {
      return diverging_step(given.subspan(1));
    };
    const std::vector<Tensor> results = repeat(body, joined({&guard, 1}, carries()));
    for (std::size_t at = 0; at < list.size(); ++at) list[at].tensor = results[at + 1];
    return list;
  }

  /// An idle lane repeats the work of one that is active. On its own values it might index out of
  /// range, never finish a loop, or put a NaN in a gradient.
  std::vector<Tensor> diverging_step(std::span<const Tensor> given) const {
    const Tensor& active = given[0];
    std::vector<Lanes> safe = arguments(given);
    if (NodeTape::may_reverse() || body_.is_risky() || body_.has_effects()) {
      const Tensor leader = argmax(active);
      for (auto& [x, is_batched] : safe) {
        if (is_batched) x = by_lane(active, x, stop_gradient(gather(x, leader)));
      }
    }
    std::vector<Tensor> next;
    for (const Lanes& output : replay_batched(body_, safe, size_)) {
      next.push_back(by_lane(active, output.batched(size_), given[next.size()]));
    }
    const Tensor guard = any(next[0]);
    return joined({&guard, 1}, next);
  }

  const graph::Graph& body_;
  graph::Scan loop_;
  std::int64_t size_;
  std::vector<Lanes> inputs_;
  /// Which of the body's outputs are batched.
  std::vector<bool> differs_;
};

}  // namespace

std::vector<Lanes> batch_scan(const graph::Graph& graph, graph::NodeId id,
                              std::span<const Lanes> inputs, std::int64_t size) {
  return BatchedScan(graph, id, inputs, size).run();
}

/// Each lane has its own cotangents, so values and arguments are batched whether they were or not.
std::vector<Lanes> batch_custom(const graph::Graph& graph, graph::NodeId id,
                                std::span<const Lanes> inputs, std::int64_t size) {
  const auto custom = graph::Custom::decode(graph.attributes(id));
  const auto batched = [&](std::span<const Lanes> some) {
    std::vector<Tensor> list;
    for (const Lanes& each : some) list.push_back(each.batched(size));
    return list;
  };
  const auto backward = [&](std::span<const Tensor> given) {
    std::vector<Lanes> arguments;
    for (const Tensor& each : given) arguments.push_back({each, true});
    for (const Lanes& residual : inputs.subspan(custom.first_residual()))
      arguments.push_back(residual);
    return batched(replay_batched(graph.body(id), arguments, size));
  };
  std::vector<Lanes> results;
  for (const Tensor& result :
       record_custom(batched(inputs.first(custom.values)),
                     batched(inputs.subspan(custom.values, custom.arguments)),
                     batched(inputs.subspan(custom.first_sealed(), custom.sealed)), backward)) {
    results.push_back({result, true});
  }
  return results;
}

std::vector<Lanes> batch_composite(const graph::Graph& graph, graph::NodeId id,
                                   std::span<const Lanes> inputs, std::int64_t size) {
  const auto attributes = graph::Composite::decode(graph.attributes(id));
  const Composite& composite = definition_of(attributes);
  std::vector<Tensor> arguments;
  std::vector<bool> is_batched;
  for (const Lanes& input : inputs.first(attributes.arguments)) {
    arguments.push_back(input.tensor);
    is_batched.push_back(input.is_batched);
  }
  std::vector<Tensor> values;
  if (composite.batch != nullptr)
    values = composite.batch(arguments, is_batched, attributes.settings);
  if (values.empty()) {
    for (std::size_t at = 0; at < arguments.size(); ++at) arguments[at] = inputs[at].batched(size);
    values = apply_composite(composite, arguments, attributes.settings);
  }
  std::vector<Lanes> results;
  results.reserve(values.size());
  for (const Tensor& value : values) results.push_back({value, true});
  return results;
}

}  // namespace jiffy::detail
