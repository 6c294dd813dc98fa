#include "kernel/product.hpp"

#include <utility>

#include "kernel/passes.hpp"

namespace jiffy::kernel {

std::optional<Product> product_of(const Kernel& kernel) {
  const std::vector<AxisSet> varies = kernel.variation();
  const Plan plan = plan_of(kernel, varies);
  if (plan.passes.size() != 1) return std::nullopt;
  const Pass& pass = plan.passes[0];
  if (pass.reductions.size() != 1 || !pass.stores.empty()) return std::nullopt;
  const Instruction& dot = kernel.body[pass.reductions[0]];
  if (dot.kind != Kind::dot || !is_floating(dot.dtype)) return std::nullopt;

  ValueId left = dot.inputs[0];
  ValueId right = dot.inputs[1];
  if (has_axis(varies[left] & ~varies[right], kernel.lane_axis)) std::swap(left, right);
  const AxisSet parallel = kernel.parallel_axes();
  const AxisSet rows = parallel & varies[left] & ~varies[right];
  const AxisSet columns = parallel & varies[right] & ~varies[left];
  return Product{pass.reductions[0], {left, right}, {rows, columns}, parallel & ~rows & ~columns};
}

std::int64_t group_count(const Kernel& kernel) {
  const Grid& grid = kernel.grid;
  if (grid.form == Grid::Form::rows) {
    return ceil_div(kernel.extent_of(kernel.parallel_axes()), grid.threads[0]);
  }
  const Product product = *product_of(kernel);
  return kernel.extent_of(product.batch) *
         ceil_div(kernel.extent_of(product.sides[0]), grid.span(0)) *
         ceil_div(kernel.extent_of(product.sides[1]), grid.span(1));
}

}  // namespace jiffy::kernel
