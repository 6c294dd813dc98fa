#include "schedule/tiling/vendor_product.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>

#include "kernel/product.hpp"
#include "schedule/tiling/packing.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Kernel;
using kernel::Kind;

/// Less work does not repay the copies, and the launch that fusion would have saved.
constexpr double kLeastLibraryProducts = 1 << 27;
/// The library does not promise to sum in blocks.
constexpr std::int64_t kMostLibraryTerms = 1 << 14;

std::size_t only_axis(AxisSet axes) { return static_cast<std::size_t>(std::countr_zero(axes)); }

bool suits_library(const Kernel& kernel, const kernel::Product& product, const Target& target) {
  const AxisSet terms = kernel.reduced_axes();
  const auto is_one_axis = [&](AxisSet axes) {
    return std::has_single_bit(axes) && kernel.extent_of(axes) <= INT_MAX;
  };
  const auto is_matrix = [&](kernel::ValueId id) {
    return kernel.body[id].kind == Kind::load &&
           (kernel.axes_of(kernel.body[id].literal) & terms) != 0;
  };
  const double products = static_cast<double>(kernel.extent_of(kernel.parallel_axes())) *
                          static_cast<double>(kernel.extent_of(terms));
  return (product.batch == 0 || is_one_axis(product.batch)) && is_one_axis(terms) &&
         std::ranges::all_of(product.sides, is_one_axis) &&
         std::ranges::all_of(product.operands, is_matrix) &&
         kernel.extent_of(terms) <= kMostLibraryTerms &&
         products >= kLeastLibraryProducts * std::pow(target.overhead_scale, 3);
}

/// Whether its rows or its columns are contiguous, and do not overlap.
bool is_blas_matrix(const Kernel& kernel, const Strides& strides, std::size_t side,
                    std::size_t terms) {
  const auto runs_along = [&](std::size_t inner, std::size_t outer) {
    return strides[inner] == 1 && strides[outer] >= kernel.axes[inner].extent &&
           strides[outer] <= INT_MAX;
  };
  return (runs_along(side, terms) || runs_along(terms, side)) && std::ranges::min(strides) >= 0;
}

}  // namespace

bool launch_in_library(const Call& call, Builder& builder, const Launcher& launch) {
  const Kernel& kernel = call.kernel;
  if (kernel.grid.form != kernel::Grid::Form::tiles) return false;
  // The library knows nothing of a stream's private memory, nor of a guard.
  if (builder.is_in_parallel_loop() || builder.is_in_guarded_loop()) return false;
  const kernel::Product product = *product_of(kernel);
  if (!suits_library(kernel, product, builder.target()) || !builder.target().gpu->has_library())
    return false;

  const DType dtype = kernel.body[product.dot].dtype;
  const std::size_t terms = only_axis(kernel.reduced_axes());
  const std::array sides{only_axis(product.sides[0]), only_axis(product.sides[1])};
  Call bare;
  bare.kernel.axes = kernel.axes;
  const auto add_access = [&](const Location& place, Kind kind, kernel::ValueId stored = 0) {
    bare.arguments.push_back(place.address);
    bare.kernel.accesses.push_back({dtype, place.strides});
    bare.kernel.add(
        {.kind = kind, .dtype = dtype, .inputs = {stored}, .literal = bare.arguments.size() - 1});
  };
  for (std::size_t at = 0; at < 2; ++at) {
    const std::size_t access = kernel.body[product.operands[at]].literal;
    Location operand{call.arguments[access], kernel.accesses[access].strides};
    if (!builder.is_temporary(operand.address) ||
        !is_blas_matrix(kernel, operand.strides, sides[at], terms)) {
      const AxisSet axes = kernel.axes_of(access);
      const std::size_t innermost = operand.strides[terms] == 1 ? terms : sides[at];
      const Location dense = dense_temporary(kernel, axes, innermost, dtype, builder);
      launch(Call::copy(dense, operand, kernel.extents_over(axes), dtype));
      operand = dense;
    }
    add_access(operand, Kind::load);
  }
  // Each matrix of results must be whole, so the batch goes outermost.
  Location result = builder.temporary(kernel.extents_over(kernel.parallel_axes()), dtype);
  result.strides[sides[1]] = 1;
  result.strides[sides[0]] = kernel.axes[sides[1]].extent;
  if (product.batch != 0) {
    result.strides[only_axis(product.batch)] =
        kernel.extent_of(product.sides[0] | product.sides[1]);
  }
  add_access(
      result, Kind::store,
      bare.kernel.add({.kind = Kind::dot, .fn = graph::Fn::add, .dtype = dtype, .inputs = {0, 1}}));

  SmallVector<std::size_t, 4> order;
  if (product.batch != 0) order.push_back(only_axis(product.batch));
  for (const std::size_t axis : {sides[0], sides[1], terms}) order.push_back(axis);
  bare.reorder(order);
  if (product.batch == 0) bare.split(0, bare.kernel.axes[0].extent);
  bare.kernel.grid.form = kernel::Grid::Form::library;
  builder.launch(std::move(bare));
  launch(after_reductions(call, {&result, 1}));
  return true;
}

}  // namespace jiffy::schedule
