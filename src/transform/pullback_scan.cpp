// The gradient of a scan is a scan the other way. A scan that is recorded for a tape also stacks
// the carries that each step began with; a backward step starts from those, runs the body again and
// pulls back through it. Its carry holds the carries' cotangents, and the invariants' running sums.
// A branch is a scan of one guarded step, and so is its gradient.

#include <algorithm>

#include "base/fail.hpp"
#include "graph/graph.hpp"
#include "jiffy/transform/tape.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "transform/paths.hpp"
#include "transform/pullback.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

using graph::Graph;
using graph::NodeId;

/// The most terms that one step's lookups may add to an element of an array's cotangent; or 1.
std::int64_t terms_per_step(const Graph& body, NodeId array) {
  std::int64_t terms = 0;
  for (NodeId id = array; id < body.size(); ++id) {
    if (body.op(id) == graph::Op::gather && body.input(id, 0) == array)
      terms += element_count(body.shape(body.input(id, 1)));
  }
  return std::max<std::int64_t>(terms, 1);
}

class BackwardScan {
 public:
  BackwardScan(Node& node, const std::vector<bool>& wanted, std::span<const Tensor> results)
      : body_(*node.primitive.body), loop_(graph::Scan::decode(node.primitive.attributes)) {
    for (Node* input : node.inputs) inputs_.push_back(handle_to(*input));
    if (loop_.guarded) carries_.push_back(inputs_[0]);
    std::vector<bool> seeded;
    for (const Tensor& result : results) seeded.push_back(result.has_value());
    const std::vector<bool> needed = needed_inputs(node.primitive, seeded);
    const std::vector<bool> reached = reached_results(Flow::derivative, node.primitive, wanted);
    for (std::size_t at = 0; at < inputs_.size(); ++at) {
      const bool is_carry = at < loop_.carries;
      // Those left out get no cotangent, where zeros would turn an infinite derivative into NaN.
      if (!needed[at] || !(is_carry ? reached[at] : wanted[at])) continue;
      if (loop_.is_sliced(at)) {
        stacked_.push_back(at);
      } else {
        carried_.push_back(at);
        carries_.push_back(
            convert(or_zeros(is_carry ? results[at] : Tensor(), inputs_[at]), carried_dtype(at)));
      }
    }
    // A lone step began with the carries that the loop was given.
    first_varying_ = loop_.length > 1 ? 0 : loop_.carries;
    for (std::size_t at = first_varying_; at < loop_.carries + loop_.xs; ++at) {
      xs_.push_back(loop_.is_sliced(at) ? inputs_[at] : history(node, at));
    }
    for (std::size_t at = loop_.carries; at < results.size(); ++at) {
      if (!results[at].has_value()) continue;
      seeded_ys_.push_back(at);
      xs_.push_back(results[at]);
    }
  }

  std::vector<Tensor> run() const {
    const graph::Scan backward{
        .length = loop_.length, .reverse = !loop_.reverse, .guarded = loop_.guarded};
    const std::vector<Tensor> outputs = record_loop(
        "grad", backward, [&](std::span<const Tensor> given) { return step(given); }, carries_,
        xs_);
    std::vector<Tensor> cotangents(inputs_.size());
    std::size_t next = guard_count();
    for (const std::size_t at : carried_)
      cotangents[at] = convert(outputs[next++], inputs_[at].dtype());
    for (const std::size_t at : stacked_) cotangents[at] = outputs[next++];
    return cotangents;
  }

 private:
  std::size_t guard_count() const { return loop_.guarded ? 1 : 0; }

  /// Whether every step sees the same value: an invariant, or a carry that is only passed on. Its
  /// cotangent is a sum over the steps.
  bool is_summed(std::size_t input) const {
    return input >= loop_.carries || body_.outputs[input] == body_.parameters()[input];
  }

  DType carried_dtype(std::size_t input) const {
    const DType dtype = inputs_[input].dtype();
    if (!is_summed(input) || loop_.length <= 1) return dtype;
    // Either factor alone is then far beyond any limit, and their product cannot overflow.
    constexpr std::int64_t kPlenty = std::int64_t{1} << 30;
    const std::int64_t terms = terms_per_step(body_, body_.parameters()[input]);
    return sum_dtype(dtype, std::min(loop_.length, kPlenty) * std::min(terms, kPlenty));
  }

  Tensor history(Node& node, std::size_t carry) const {
    const NodeId parameter = body_.parameters()[carry];
    std::size_t at = body_.outputs.size();
    do {
      JIFFY_ENSURE(at > loop_.carries);
    } while (body_.outputs[--at] != parameter);
    return result(handle_to(node), at, loop_.result_shape(at, body_.shape(parameter)),
                  body_.dtype(parameter));
  }

  std::vector<Tensor> step(std::span<const Tensor> given) const {
    const auto carries = given.subspan(guard_count(), carried_.size());
    std::size_t next = carries_.size();
    std::vector<Tensor> arguments = inputs_;
    for (std::size_t at = first_varying_; at < loop_.carries + loop_.xs; ++at) {
      arguments[at] = given[next++];
    }

    Tape tape;
    for (const std::size_t at : carried_) arguments[at] = tape.watch(typed(arguments[at]));
    for (const std::size_t at : stacked_) arguments[at] = tape.watch(arguments[at]);
    const std::vector<Tensor> outputs = replay_quietly(body_, arguments);
    std::vector<Tensor> seeds(outputs.size());
    std::vector<Tensor> sums(carried_.size());
    for (std::size_t n = 0; n < carried_.size(); ++n) {
      (is_summed(carried_[n]) ? sums[n] : seeds[carried_[n]]) = carries[n];
    }
    for (const std::size_t at : seeded_ys_) seeds[at] = given[next++];

    std::vector<Tensor> pulled = tape.pull_back(outputs, seeds, sums);
    for (std::size_t n = 0; n < pulled.size(); ++n) {
      pulled[n] = or_zeros(pulled[n], tape.inputs()[n].tensor);
    }
    return joined(given.first(guard_count()), pulled);
  }

  const Graph& body_;
  graph::Scan loop_;
  std::vector<Tensor> inputs_;
  /// The inputs whose cotangents the backward scan carries, and those whose it stacks.
  std::vector<std::size_t> carried_;
  std::vector<std::size_t> stacked_;
  /// The first input that a backward step is given a slice of.
  std::size_t first_varying_;
  /// The ys that have cotangents.
  std::vector<std::size_t> seeded_ys_;
  std::vector<Tensor> carries_;
  std::vector<Tensor> xs_;
};

}  // namespace

std::vector<Tensor> pull_back_scan(Node& node, const std::vector<bool>& wanted,
                                   std::vector<Tensor> results) {
  if (graph::Scan::decode(node.primitive.attributes).length == graph::Scan::kUnbounded) {
    fail(
        "grad: a while_loop, or a fori_loop with a traced bound, has no reverse-mode derivative, "
        "because its number of steps is unknown; use jvp, a fixed number of steps, or custom_vjp");
  }
  results.resize(node.primitive.body->outputs.size());
  return BackwardScan(node, wanted, results).run();
}

}  // namespace jiffy::detail
