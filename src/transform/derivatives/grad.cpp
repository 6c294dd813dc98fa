// Between the tape and the user: `grad`, `jvp` and `vjp`.

#include "jiffy/transform/grad.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/transform/jvp.hpp"
#include "jiffy/transform/vjp.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/derivatives/bundled_sweep.hpp"
#include "transform/derivatives/derivative.hpp"
#include "transform/replay.hpp"

namespace jiffy {

Tensor stop_gradient(const Tensor& x) { return detail::alias(x, graph::Fn::stop_gradient); }

namespace detail {

std::vector<Tensor> gradients_of(const Tensor& scalar, const Tape& tape) {
  if (is_complex(scalar.dtype())) {
    fail(Error::Kind::type,
         "grad: the function must return a real scalar, not {}{}; take real, imag or abs of it, or "
         "use jvp or vjp",
         scalar.dtype(), scalar.shape());
  }
  if (scalar.ndim() != 0 || !is_floating(scalar.dtype())) {
    fail(Error::Kind::type,
         "grad: the function must return a floating-point scalar, not {}{}; take its sum or mean",
         scalar.dtype(), scalar.shape());
  }
  std::optional<std::vector<Tensor>> bundled = pull_back_as_bundle(tape, scalar);
  std::vector<Tensor> result =
      bundled ? std::move(*bundled)
              : tape.pull_back({&scalar, 1}, std::array{ones({}, scalar.dtype())});
  for (std::size_t at = 0; at < result.size(); ++at) {
    result[at] = presented(result[at], tape.inputs()[at].tensor);
  }
  return result;
}

std::vector<Tensor> tangents_of(std::span<Tensor> outputs, const Tape& tape,
                                std::span<const Tensor> given) {
  std::vector<Tensor> seeds(given.size());
  for (std::size_t at = 0; at < seeds.size(); ++at) {
    const auto& [input, varies] = tape.inputs()[at];
    if (varies) seeds[at] = accepted("jvp: the tangent", given[at], input);
  }
  std::vector<Tensor> result = tape.push_forward(outputs, seeds);
  for (std::size_t at = 0; at < result.size(); ++at)
    result[at] = presented(result[at], outputs[at]);
  return result;
}

struct TracedSweep::Steps {
  /// From the outputs' cotangents, and then the residuals, to the inputs' cotangents.
  graph::Graph graph;
  /// Which of the outputs, and of the inputs, are plain numbers.
  std::vector<bool> weak_outputs;
  std::vector<bool> weak_inputs;
};

TracedSweep::TracedSweep(const Tape& tape, std::span<const Tensor> outputs) {
  auto steps = std::make_shared<Steps>();
  std::vector<Tensor> captured;
  {
    Trace trace(Trace::Kind::sealed_body);
    std::vector<Tensor> seeds;
    for (const Tensor& output : outputs) {
      seeds.push_back(trace.input(output.shape(), output.dtype()));
      steps->weak_outputs.push_back(node_of(output).weak);
    }
    std::vector<Tensor> pulled = tape.pull_back(outputs, seeds);
    for (std::size_t at = 0; at < pulled.size(); ++at) {
      pulled[at] = or_zeros(pulled[at], tape.inputs()[at].tensor);
      steps->weak_inputs.push_back(node_of(tape.inputs()[at].tensor).weak);
    }
    Recording recording = trace.finish(pulled);
    steps->graph = std::move(recording.graph);
    captured = std::move(recording.captured);
  }
  // Strong, so that a loop or `vmap` that carries them leaves their dtypes alone.
  for (const Tensor& residual : captured) residuals_.push_back(typed(residual));
  hash_ = mix_all(mix_all(steps->graph.hash(), steps->weak_outputs), steps->weak_inputs);
  steps_ = std::move(steps);
}

std::vector<Tensor> TracedSweep::operator()(std::span<const Tensor> cotangents) const {
  const graph::Graph& graph = steps_->graph;
  std::vector<Tensor> inputs = joined(cotangents, residuals_);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const graph::NodeId id = graph.parameters()[at];
    const bool is_cotangent = at < cotangents.size();
    const Tensor like = make_literal(0, Shape(graph.shape(id)), graph.dtype(id),
                                     is_cotangent && steps_->weak_outputs[at]);
    if (!is_cotangent) {
      inputs[at] = accepted("vjp: a pullback's residual, in place", inputs[at], like);
    } else {
      inputs[at] =
          is_inexact(like.dtype()) ? accepted("vjp: the cotangent", inputs[at], like) : like;
    }
  }
  std::vector<Tensor> result = replay(graph, inputs);
  for (std::size_t at = 0; at < result.size(); ++at) {
    result[at] = weak_if(steps_->weak_inputs[at], result[at]);
  }
  return result;
}

}  // namespace detail
}  // namespace jiffy
