// Reads and checks einsum's subscripts. Letters are labels 0 to 51, in ASCII's order, which is that
// of an implicit output. The axes of an ellipsis take the highest labels, so that they line up from
// the end as in broadcasting.

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/linalg.hpp"
#include "ops/products/contraction.hpp"

namespace jiffy {
namespace {

using detail::kLabelCount;
using detail::Labels;

constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The subscripts of one operand, or of the output.
struct Subscripts {
  Subscripts(std::string_view part, std::string_view whole) : written(part) {
    for (std::size_t at = 0; at < part.size(); ++at) {
      if (part[at] == ' ') continue;
      if (part.substr(at).starts_with("...")) {
        if (ellipsis_at) fail("einsum: '{}' in '{}' has more than one ellipsis", part, whole);
        ellipsis_at = letters.size();
        at += 2;
      } else if (const std::size_t label = kLetters.find(part[at]); label < kLetters.size()) {
        letters.push_back(label);
      } else {
        fail("einsum: '{}' in '{}' is not a letter, a comma between operands, '...' or one '->'",
             part[at], whole);
      }
    }
  }

  /// With this many axes in place of the ellipsis.
  Labels expanded(std::size_t count) const {
    const std::span<const std::size_t> all = letters;
    Labels labels(all.first(ellipsis_at.value_or(0)));
    for (std::size_t label = kLabelCount - count; label < kLabelCount; ++label) {
      labels.push_back(label);
    }
    labels.append(all.subspan(ellipsis_at.value_or(0)));
    return labels;
  }

  std::string_view written;
  Labels letters;
  std::optional<std::size_t> ellipsis_at;
};

class Equation {
 public:
  Equation(std::string_view whole, const std::vector<Tensor>& operands)
      : whole_(whole), given_(operands) {
    std::string_view inputs = whole.substr(0, whole.find("->"));
    const auto count = static_cast<std::size_t>(std::ranges::count(inputs, ',')) + 1;
    if (count != operands.size()) {
      fail("einsum: '{}' has subscripts for {} operands, not the {} given", whole, count,
           operands.size());
    }
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t comma = inputs.find(',');
      add_operand(at, Subscripts(inputs.substr(0, comma), whole));
      inputs.remove_prefix(comma == std::string_view::npos ? 0 : comma + 1);
    }
  }

  Tensor result() const {
    const std::size_t arrow = whole_.find("->");
    const Labels output = arrow == std::string_view::npos
                              ? implicit_output()
                              : explicit_output(Subscripts(whole_.substr(arrow + 2), whole_));
    return detail::sum_of_products("einsum", operands_, labels_, output);
  }

 private:
  /// What the operands so far say of a label.
  struct Use {
    int count = 0;
    std::int64_t extent = 1;
    /// The one that gave it the extent.
    std::size_t operand = 0;
  };

  void add_operand(std::size_t at, const Subscripts& subscripts) {
    const Shape& shape = given_[at].shape();
    const std::size_t named = subscripts.letters.size();
    if (named > shape.size() || (named < shape.size() && !subscripts.ellipsis_at)) {
      fail("einsum: '{}' in '{}' names {} axes, but operand {} has shape {}", subscripts.written,
           whole_, named, at, shape);
    }
    ellipsis_rank_ = std::max(ellipsis_rank_, shape.size() - named);
    const Labels labels = subscripts.expanded(shape.size() - named);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) note(labels[axis], shape[axis], at);
    operands_.push_back(given_[at]);
    labels_.push_back(labels);
    for (bool merged = true; merged;) merged = merge_repeated_label(at);
  }

  void note(std::size_t label, std::int64_t extent, std::size_t operand) {
    Use& use = uses_[label];
    ++use.count;
    if (extent == 1 || extent == use.extent) return;
    if (use.extent != 1) {
      fail(
          "einsum: '{}' in '{}' has extent {} in operand {}, of shape {}, but {} in operand {}, of "
          "shape {}",
          label < kLetters.size() ? kLetters.substr(label, 1) : "...", whole_, use.extent,
          use.operand, given_[use.operand].shape(), extent, operand, given_[operand].shape());
    }
    use.extent = extent;
    use.operand = operand;
  }

  /// Replaces two axes of one label by their diagonal. Returns whether there were any.
  bool merge_repeated_label(std::size_t at) {
    Tensor& x = operands_[at];
    Labels& labels = labels_[at];
    for (std::size_t* first = labels.begin(); first != labels.end(); ++first) {
      const std::size_t label = *first;
      const std::int64_t row = first - labels.begin();
      const std::int64_t column = std::find(first + 1, labels.end(), label) - labels.begin();
      if (column == x.ndim()) continue;
      if (x.shape(row) != x.shape(column)) {
        fail(
            "einsum: '{}' in '{}' takes a diagonal of operand {}, but shape {} is not square there",
            kLetters[label], whole_, at, given_[at].shape());
      }
      x = diagonal(x, 0, row, column);
      std::rotate(labels.begin() + column, labels.begin() + column + 1, labels.end());
      std::rotate(first, first + 1, labels.end());
      // The two are now last, and the diagonal is one of them.
      labels.pop_back();
      return true;
    }
    return false;
  }

  /// The ellipsis, and then the letters that appear once.
  Labels implicit_output() const {
    Labels output = Subscripts("...", whole_).expanded(ellipsis_rank_);
    for (std::size_t label = 0; label < kLetters.size(); ++label) {
      if (uses_[label].count == 1) output.push_back(label);
    }
    return output;
  }

  Labels explicit_output(const Subscripts& output) const {
    for (const std::size_t label : output.letters) {
      if (uses_[label].count == 0) {
        fail("einsum: the output of '{}' has '{}', which no operand has", whole_, kLetters[label]);
      }
      if (std::ranges::count(output.letters, label) > 1) {
        fail("einsum: the output of '{}' has '{}' twice", whole_, kLetters[label]);
      }
    }
    if (ellipsis_rank_ > 0 && !output.ellipsis_at) {
      fail("einsum: the ellipsis in '{}' stands for {} axes; put '...' in the output too", whole_,
           ellipsis_rank_);
    }
    return output.expanded(ellipsis_rank_);
  }

  std::string_view whole_;
  const std::vector<Tensor>& given_;
  /// With no label repeated.
  std::vector<Tensor> operands_;
  std::vector<Labels> labels_;
  std::array<Use, kLabelCount> uses_{};
  std::size_t ellipsis_rank_ = 0;
};

}  // namespace

Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands) {
  return Equation(subscripts, operands).result();
}

}  // namespace jiffy
