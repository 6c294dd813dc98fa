// The gradient of a scan is a scan the other way. A scan that is recorded for a tape also stacks
// the carries that each step began with, and its costly values. A backward step starts from those.
// A branch is a scan of one guarded step, and so is its gradient.

#include "base/fail.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/pullback.hpp"
#include "transform/derivatives/pullback_step.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

class BackwardScan {
 public:
  BackwardScan(Node& node, const StepPullback& pullback, std::span<const Tensor> results)
      : pullback_(pullback),
        loop_(pullback.loop),
        // A lone step began with the carries that the loop was given.
        first_varying_(loop_.length > 1 ? 0 : loop_.carries) {
    for (std::size_t at = first_varying_; at < loop_.carries + loop_.xs; ++at) {
      xs_.push_back(loop_.is_sliced(at) ? pullback.inputs[at] : history(node, at));
    }
    for (std::size_t at = loop_.carries; at < results.size(); ++at) {
      if (!results[at].has_value()) continue;
      seeded_ys_.push_back(at);
      xs_.push_back(results[at]);
    }
    for (std::size_t at = loop_.carries; loop_.length > 1 && at < results.size(); ++at) {
      if (!is_worth_keeping(pullback.body, pullback.body.outputs[at], loop_.carries)) continue;
      kept_ys_.push_back(at);
      xs_.push_back(stack_of(node, at));
    }
  }

  std::vector<Tensor> run() const {
    const graph::Scan backward{
        .length = loop_.length, .reverse = !loop_.reverse, .guarded = loop_.guarded};
    const std::vector<Tensor> outputs = record_loop(
        "grad", backward, [&](std::span<const Tensor> given) { return step(given); },
        joined(std::span(pullback_.inputs).first(guard_count()), pullback_.last), xs_);
    return pullback_.by_input(std::span(outputs).subspan(guard_count()));
  }

 private:
  std::size_t guard_count() const { return loop_.guarded ? 1 : 0; }

  Tensor history(Node& node, std::size_t carry) const {
    const graph::Graph& body = pullback_.body;
    const graph::NodeId parameter = body.parameters()[carry];
    std::size_t at = body.outputs.size();
    do {
      JIFFY_ENSURE(at > loop_.carries);
    } while (body.outputs[--at] != parameter);
    return stack_of(node, at);
  }

  Tensor stack_of(Node& node, std::size_t y) const {
    const graph::Graph& body = pullback_.body;
    const graph::NodeId id = body.outputs[y];
    return result(handle_to(node), y, loop_.result_shape(y, body.shape(id)), body.dtype(id));
  }

  std::vector<Tensor> step(std::span<const Tensor> given) const {
    const auto after = given.subspan(guard_count(), pullback_.carried.size());
    std::size_t next = guard_count() + after.size();
    std::vector<Tensor> arguments = pullback_.inputs;
    for (std::size_t at = first_varying_; at < loop_.carries + loop_.xs; ++at) {
      arguments[at] = given[next++];
    }
    std::vector<Tensor> seeds(pullback_.body.outputs.size());
    for (const std::size_t at : seeded_ys_) seeds[at] = given[next++];
    const auto run = [&](std::span<const Tensor> watched) {
      return replay_quietly(pullback_.body, watched);
    };
    return joined(given.first(guard_count()),
                  pullback_.apply(run, arguments, {kept_ys_, given.subspan(next)}, after, seeds));
  }

  const StepPullback& pullback_;
  graph::Scan loop_;
  /// The first input that a backward step is given a slice of.
  std::size_t first_varying_;
  /// The ys that have cotangents.
  std::vector<std::size_t> seeded_ys_;
  /// The ys that a backward step takes as they are.
  std::vector<std::size_t> kept_ys_;
  std::vector<Tensor> xs_;
};

}  // namespace

std::vector<Tensor> pull_back_scan(Node& node, const std::vector<bool>& wanted,
                                   std::vector<Tensor> results) {
  results.resize(node.primitive.body->outputs.size());
  const StepPullback pullback(node, wanted, results);
  if (pullback.loop.length == graph::Scan::kUnbounded) return pull_back_while(node, pullback);
  return BackwardScan(node, pullback, results).run();
}

}  // namespace jiffy::detail
