// A Jacobian is one sweep for each leaf on its smaller side, batched over that leaf's elements.

#include "jiffy/transform/jacobian.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/vmap.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/activity.hpp"
#include "transform/derivatives/custom.hpp"
#include "transform/derivatives/derivative.hpp"

namespace jiffy::detail {
namespace {

/// A reverse sweep gives the derivatives in both parts of a complex input at once.
bool has_complex_input(const Tape& tape) {
  return std::ranges::any_of(tape.inputs(), [](const Tape::Input& input) {
    return input.varies && is_complex(input.tensor.dtype());
  });
}

bool prefers_forward(std::span<const Tensor> outputs, const Tape& tape) {
  if (has_complex_input(tape)) return false;
  const Activity activity(tape, outputs);
  for (std::size_t slot = 0; slot < activity.slot_count(); ++slot) {
    const Node* node = activity.computed_node(slot);
    if (node != nullptr && needs_reverse_mode(node->primitive)) return false;
  }
  std::int64_t excess = 0;
  for (const Tensor& output : outputs) excess += is_floating(output.dtype()) ? output.size() : 0;
  for (const auto& [input, varies] : tape.inputs()) excess -= varies ? input.size() : 0;
  return excess >= 0;
}

/// `sweep` of each tensor like `x` that has a single 1, stacked along the first or the last axis.
std::vector<Tensor> over_unit_tensors(
    const Tensor& x, std::int64_t axis,
    const std::function<std::vector<Tensor>(const Tensor&)>& sweep) {
  const Tensor positions = narrow_iota(x.size());
  const auto body = [&](std::span<const Tensor> position) {
    return sweep(convert(detail::reshape(positions, x.shape()) == position[0], x.dtype()));
  };
  return vmap_leaves(body, {&positions, 1}, {{1, false}}, {.out_axis = axis});
}

/// `block` may have no value, and has one side's elements along one axis.
Tensor shaped_block(const Tensor& block, const Tensor& output, const Tensor& input) {
  Shape shape = output.shape();
  shape.append(input.shape());
  check_shape("jacobian", shape);
  const bool both_float = is_floating(output.dtype()) && is_inexact(input.dtype());
  const Type type = both_float ? promote("jacobian", type_of(output), type_of(input))
                               : Type{settle(type_of(input)), false};
  if (!block.has_value()) return make_literal(0, shape, type.dtype, type.weak);
  return weak_if(type.weak, detail::reshape(convert(block, type.dtype), shape));
}

std::vector<std::vector<Tensor>> blocks_of_reals(std::span<const Tensor> outputs,
                                                 const Tape& tape) {
  const std::vector<Tape::Input>& inputs = tape.inputs();
  std::vector<std::vector<Tensor>> blocks(outputs.size(), std::vector<Tensor>(inputs.size()));
  if (prefers_forward(outputs, tape)) {
    for (std::size_t in = 0; in < inputs.size(); ++in) {
      if (!inputs[in].varies) continue;
      const auto column = over_unit_tensors(inputs[in].tensor, -1, [&](const Tensor& unit) {
        std::vector<Tensor> seeds(inputs.size());
        seeds[in] = unit;
        std::vector<Tensor> values(outputs.begin(), outputs.end());
        std::vector<Tensor> pushed = tape.push_forward(values, seeds);
        for (std::size_t at = 0; at < pushed.size(); ++at)
          pushed[at] = or_zeros(pushed[at], values[at]);
        return pushed;
      });
      for (std::size_t out = 0; out < outputs.size(); ++out) blocks[out][in] = column[out];
    }
  } else {
    for (std::size_t out = 0; out < outputs.size(); ++out) {
      if (!is_floating(outputs[out].dtype())) continue;
      blocks[out] = over_unit_tensors(outputs[out], 0, [&](const Tensor& unit) {
        std::vector<Tensor> pulled = tape.pull_back(outputs.subspan(out, 1), {&unit, 1});
        for (std::size_t at = 0; at < pulled.size(); ++at) {
          pulled[at] = or_zeros(pulled[at], inputs[at].tensor);
        }
        return pulled;
      });
    }
  }
  for (std::size_t out = 0; out < outputs.size(); ++out) {
    for (std::size_t in = 0; in < inputs.size(); ++in) {
      blocks[out][in] = shaped_block(blocks[out][in], outputs[out], inputs[in].tensor);
    }
  }
  return blocks;
}

}  // namespace

std::vector<std::vector<Tensor>> jacobian_blocks(std::span<const Tensor> outputs,
                                                 const Tape& tape) {
  std::vector<Tensor> reals;
  for (const Tensor& output : outputs) {
    if (!is_complex(output.dtype())) {
      reals.push_back(output);
    } else if (has_complex_input(tape)) {
      fail(Error::Kind::type,
           "jacobian: a complex result has two derivatives in each complex argument, and not one; "
           "return real and imag of it, pass the argument's parts, or use jvp");
    } else {
      reals.insert(reals.end(), {real(output), imag(output)});
    }
  }
  std::vector<std::vector<Tensor>> blocks = blocks_of_reals(reals, tape);
  for (std::size_t out = 0; out < outputs.size(); ++out) {
    if (!is_complex(outputs[out].dtype())) continue;
    for (std::size_t in = 0; in < blocks[out].size(); ++in)
      blocks[out][in] = make_complex(blocks[out][in], blocks[out + 1][in]);
    blocks.erase(blocks.begin() + static_cast<std::ptrdiff_t>(out + 1));
  }
  return blocks;
}

}  // namespace jiffy::detail
