#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/primitive.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// The part of a tensor that an index list names. It is reached in three stages: the picks, one
/// after another, which copy nothing; a view, for all the constant entries; and one gather, for all
/// the tensors that have axes.
class Part {
 public:
  Part(const Shape& source, std::span<const Index> indices);

  /// A position or a run of them, known only at run time.
  struct Pick {
    Tensor index;
    /// Its axis is counted once the picks before it have dropped theirs.
    graph::Lookup lookup;
  };
  /// int64 positions along one axis of the view, or a mask over several.
  struct Selector {
    Tensor tensor;
    std::size_t axis;

    bool is_mask() const { return tensor.dtype() == bool_; }
    std::size_t axis_count() const { return is_mask() ? tensor.shape().size() : 1; }
    AxisSet axes() const { return all_axes(axis_count()) << axis; }
  };

  std::vector<Pick> picks;
  graph::View view;
  Shape view_shape;
  std::vector<Selector> selectors;
  /// Where the selectors' common axes go. By NumPy's rule that is their own place if they, and any
  /// single positions, stand together in the list, and otherwise the front.
  std::size_t selected_axis = 0;

 private:
  void add(const Index& index, std::size_t unnamed);
  void add_position(std::int64_t position);
  void add_range(const Slice& range);
  void add_dynamic_range(const Tensor& start, std::int64_t length);
  void add_tensor(const Tensor& tensor);
  void add_mask(const Tensor& mask);
  void add_whole_axes(std::size_t count);
  void add_new_axis();
  /// Takes the source's next axis into the view.
  void walk(std::int64_t start, std::int64_t count, std::int64_t step);

  const Shape& source_;
  /// The source's next axis.
  std::size_t axis_ = 0;
};

}  // namespace jiffy::detail
