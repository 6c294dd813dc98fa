#include "kernel/passes.hpp"

#include <algorithm>

namespace jiffy::kernel {
namespace {

constexpr std::int64_t kSumBlock = 128;
constexpr std::int64_t kDotBlock = 256;

template <class IsRow>
void find_invariants(const Kernel& kernel, const IsRow& is_row, Pass& pass) {
  std::vector<bool> needed(kernel.body.size());
  const auto need_inputs = [&](ValueId id) {
    const Instruction& instruction = kernel.body[id];
    for (std::size_t at = 0; at < instruction.arity(); ++at) needed[instruction.inputs[at]] = true;
  };
  for (const ValueId id : pass.reductions) need_inputs(id);
  for (const ValueId id : pass.stores) need_inputs(id);
  for (auto id = static_cast<ValueId>(needed.size()); id-- > 0;) {
    if (!needed[id]) continue;
    if (is_row(id)) {
      need_inputs(id);
    } else {
      pass.invariants.push_back(id);
    }
  }
}

}  // namespace

std::int64_t Pass::block_of(std::int64_t steps, std::int64_t terms_per_step) const {
  std::int64_t size = std::max<std::int64_t>(block / terms_per_step, 1);
  while (size < steps && ceil_div(steps, size) > block) size *= block;
  return size;
}

Plan plan_of(const Kernel& kernel, std::span<const AxisSet> varies) {
  const auto is_row = [varies, reduced = kernel.reduced_axes()](ValueId id) {
    return (varies[id] & reduced) != 0;
  };
  Plan plan;
  for (ValueId id = 0; id < kernel.body.size(); ++id) {
    const Instruction& instruction = kernel.body[id];
    if (instruction.kind == Kind::store && !is_row(id)) {
      plan.point_stores.push_back(id);
    } else if (instruction.kind == Kind::store || instruction.reduces()) {
      plan.passes.resize(std::max<std::size_t>(plan.passes.size(), instruction.pass + 1U));
      Pass& pass = plan.passes[instruction.pass];
      (instruction.reduces() ? pass.reductions : pass.stores).push_back(id);
      if (instruction.reduces() && instruction.fn == Fn::add && is_floating(instruction.dtype)) {
        pass.block = instruction.kind == Kind::dot ? kDotBlock : kSumBlock;
      }
    }
  }
  for (Pass& pass : plan.passes) find_invariants(kernel, is_row, pass);
  return plan;
}

}  // namespace jiffy::kernel
