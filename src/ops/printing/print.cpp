// Which elements are shown, and where the brackets and line breaks go.

#include "jiffy/ops/print.hpp"

#include <ostream>
#include <span>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/tensor/tree.hpp"
#include "ops/printing/element_text.hpp"
#include "tensor/node.hpp"

namespace jiffy {
namespace {

// NumPy's defaults.
constexpr std::int64_t kSummaryThreshold = 1000;
constexpr std::int64_t kEdgeItems = 3;
constexpr std::size_t kLineWidth = 75;

/// Short axes are never summarised, and a broadcast can have enough of them to exhaust memory.
constexpr std::int64_t kMaxShown = std::int64_t{1} << 24;

bool is_summarised(const Shape& shape, std::size_t axis) {
  return element_count(shape) > kSummaryThreshold && shape[axis] > 2 * kEdgeItems;
}

/// In row-major order. A complex one is its two parts.
std::vector<Bits> shown_elements(const Tensor& x) {
  eval(x);
  detail::Node& node = detail::node_of(x);
  Shape extents;
  Strides strides;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    const std::int64_t stride = node.value.strides[axis];
    // A summarised axis is walked as two: which end, and where in that end.
    if (is_summarised(node.shape, axis)) {
      extents.push_back(2);
      strides.push_back((node.shape[axis] - kEdgeItems) * stride);
    }
    extents.push_back(is_summarised(node.shape, axis) ? kEdgeItems : node.shape[axis]);
    strides.push_back(stride);
  }
  if (element_count(extents) > kMaxShown) {
    fail("to_string: shape {} would show more than 2^24 elements; print a slice", node.shape);
  }
  std::vector<Bits> elements;
  const DType part = real_dtype(node.dtype);
  for_each_offset(extents, strides, [&](std::int64_t offset) {
    const std::byte* element = node.value.address() + offset * bytes_of(node.dtype);
    elements.push_back(load_bits(element, part));
    if (part != node.dtype) elements.push_back(load_bits(element + size_of(part), part));
  });
  return elements;
}

/// Lays out a word for each element shown.
class NestedText {
 public:
  NestedText(const Shape& shape, std::span<const std::string> words)
      : shape_(shape), next_(words.begin()) {
    write_axis(0);
  }

  const std::string& str() const { return text_; }

 private:
  void write_axis(std::size_t axis) {
    const bool is_last = axis + 1 == shape_.size();
    const bool has_gap = is_summarised(shape_, axis);
    text_ += '[';
    for (std::int64_t at = 0; at < (has_gap ? 2 * kEdgeItems + 1 : shape_[axis]); ++at) {
      const bool is_gap = has_gap && at == kEdgeItems;
      if (is_last) {
        write_word(is_gap ? "..." : *next_++, at == 0);
        continue;
      }
      if (at > 0) begin_line(shape_.size() - axis - 1, axis + 1);
      if (is_gap) {
        text_ += "...";
      } else {
        write_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  void write_word(const std::string& word, bool is_first) {
    // Each line leaves room for every closing bracket.
    const std::size_t rank = shape_.size();
    if (!is_first) text_ += ' ';
    if (!is_first && text_.size() - line_start_ + word.size() + rank > kLineWidth) {
      text_.erase(text_.find_last_not_of(' ') + 1);
      begin_line(1, rank);
    }
    text_ += word;
  }

  void begin_line(std::size_t breaks, std::size_t indent) {
    text_.append(breaks, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  const Shape& shape_;
  std::span<const std::string>::iterator next_;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string to_string(const Tensor& x) {
  if (!x.has_value()) return "<no value>";
  if (detail::node_of(x).trace != 0) return text("<traced {}{}>", x.dtype(), x.shape());
  if (x.size() == 0) return "[]";
  const std::vector<Bits> elements = shown_elements(x);
  if (x.ndim() == 0) return detail::scalar_text(elements, x.dtype());
  return NestedText(x.shape(), detail::aligned_texts(elements, x.dtype())).str();
}

std::ostream& operator<<(std::ostream& out, const Tensor& x) { return out << to_string(x); }
std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }
std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }
std::ostream& operator<<(std::ostream& out, const Axes& axes) { return out << to_string(axes); }

}  // namespace jiffy
