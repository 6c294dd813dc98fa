// A factor is an operand with its labels. Axes of extent 1 are dropped, which is all that
// broadcasting needs, and labels that only one factor has are summed away. Then the cheapest pair
// of factors is replaced by its contraction, until one is left.

#include "ops/products/contraction.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

bool has_label(const Labels& labels, std::size_t label) {
  return std::ranges::find(labels, label) != labels.end();
}

std::int64_t label_position(const Labels& labels, std::size_t label) {
  return std::ranges::find(labels, label) - labels.begin();
}

/// Those of `a`, and then the others of `b`.
Labels label_union(const Labels& a, const Labels& b) {
  Labels labels = a;
  for (const std::size_t label : b) {
    if (!has_label(labels, label)) labels.push_back(label);
  }
  return labels;
}

struct Factor {
  Tensor tensor;
  Labels labels;
};

class FactorNetwork {
 public:
  FactorNetwork(const char* operation, const Labels& output)
      : operation_(operation), output_(output) {
    extents_.fill(1);
    for (const std::size_t label : output) ++uses_[label];
  }

  void add(const Tensor& x, const Labels& labels) {
    Labels kept;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (x.shape()[axis] == 1) continue;
      extents_[labels[axis]] = x.shape()[axis];
      kept.push_back(labels[axis]);
    }
    insert({detail::reshape(x, shape_of(kept)), kept});
  }

  Tensor result() && {
    const Shape shape = shape_of(output_);
    check_shape(operation_, shape);
    // A sum of no products is 0, even if one factor of them would be infinite.
    if (std::ranges::count(extents_, 0) > 0) return zeros(shape, factors_.front().tensor.dtype());
    for (Factor& factor : factors_) sum_own_labels(factor);
    while (factors_.size() > 1) {
      const auto [first, second] = cheapest_pair();
      const Labels kept = needed(factors_[first], factors_[second]);
      const Factor b = remove(second);
      const Factor a = remove(first);
      insert({contracted(a, b, kept), kept});
    }
    return spread(factors_.front(), output_);
  }

 private:
  void insert(Factor factor) {
    for (const std::size_t label : factor.labels) ++uses_[label];
    factors_.push_back(std::move(factor));
  }

  Factor remove(std::size_t at) {
    Factor factor = std::move(factors_[at]);
    factors_.erase(factors_.begin() + static_cast<std::ptrdiff_t>(at));
    for (const std::size_t label : factor.labels) --uses_[label];
    return factor;
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const std::size_t label : labels) shape.push_back(extents_[label]);
    return shape;
  }

  /// In floating point, since a pair that is never chosen may be far too large.
  double volume(const Labels& labels) const {
    double count = 1;
    for (const std::size_t label : labels) count *= static_cast<double>(extents_[label]);
    return count;
  }

  void sum_own_labels(Factor& factor) const {
    AxisSet own = 0;
    Labels shared;
    for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
      if (uses_[factor.labels[axis]] == 1) {
        own |= axis_bit(axis);
      } else {
        shared.push_back(factor.labels[axis]);
      }
    }
    factor = {reduce(graph::Fn::add, factor.tensor, own), shared};
  }

  /// The pair's labels that the output or a third factor has, in the output's order first.
  Labels needed(const Factor& a, const Factor& b) const {
    Labels labels;
    for (const std::size_t label : label_union(output_, label_union(a.labels, b.labels))) {
      const int own = (has_label(a.labels, label) ? 1 : 0) + (has_label(b.labels, label) ? 1 : 0);
      if (own > 0 && uses_[label] > own) labels.push_back(label);
    }
    return labels;
  }

  /// By the number of products, and then of results. Outer products come last, as they only grow.
  std::pair<std::size_t, std::size_t> cheapest_pair() const {
    const auto cost = [&](const Factor& a, const Factor& b) {
      const Labels loops = label_union(a.labels, b.labels);
      const bool is_outer = !a.labels.empty() && !b.labels.empty() &&
                            loops.size() == a.labels.size() + b.labels.size();
      return std::tuple(is_outer, volume(loops), volume(needed(a, b)));
    };
    std::pair<std::size_t, std::size_t> best(0, 1);
    auto least = cost(factors_[0], factors_[1]);
    for (std::size_t second = 2; second < factors_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const auto candidate = cost(factors_[first], factors_[second]);
        if (candidate >= least) continue;
        least = candidate;
        best = {first, second};
      }
    }
    return best;
  }

  /// A view of a factor with these labels, repeated along those that it lacks.
  Tensor spread(const Factor& factor, const Labels& labels) const {
    graph::View walks = graph::View::origin(factor.labels.size());
    for (const std::size_t label : labels) {
      walks.add_axis(extents_[label],
                     static_cast<std::size_t>(label_position(factor.labels, label)),
                     has_label(factor.labels, label) ? 1 : 0);
    }
    return view(factor.tensor, walks, shape_of(labels));
  }

  Tensor contracted(const Factor& a, const Factor& b, const Labels& kept) const {
    const Labels loops = label_union(kept, label_union(a.labels, b.labels));
    check_shape(operation_, shape_of(loops));
    // With nothing to sum, it is elementwise work, and fuses as such.
    if (loops.size() == kept.size()) {
      return spread(a, kept) * spread(b, kept);
    }
    graph::Attributes positions;
    for (const std::size_t label : a.labels) positions.push_back(label_position(loops, label));
    for (const std::size_t label : b.labels) positions.push_back(label_position(loops, label));
    return contract(a.tensor, b.tensor, positions, kept.size());
  }

  const char* operation_;
  Labels output_;
  std::vector<Factor> factors_;
  std::array<std::int64_t, kLabelCount> extents_{};
  /// How many of the factors and the output have each label.
  std::array<int, kLabelCount> uses_{};
};

}  // namespace

Tensor sum_of_products(const char* operation, std::span<const Tensor> operands,
                       std::span<const Labels> labels, const Labels& output) {
  const DType dtype = common_dtype(operation, operands);
  if (dtype == bool_)
    fail(Error::Kind::type, "{}: not defined for bool; convert with astype", operation);
  FactorNetwork network(operation, output);
  for (std::size_t at = 0; at < operands.size(); ++at) {
    network.add(widened(cast(operation, operands[at], operand_dtype(operands[at], dtype))),
                labels[at]);
  }
  return convert(std::move(network).result(), dtype);
}

}  // namespace jiffy::detail
