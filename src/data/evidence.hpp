#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "jiffy/io/csv.hpp"

// A column of 60 whole numbers may be ages or shops, and one of many texts may be towns or
// customers' names. Names and values cannot tell which, but the target can: rows that share a
// shop agree with each other by more than chance, and by more than the shops numbered next to
// theirs would suggest. Learning each value by itself where that is not so would only fit noise.

namespace jiffy::data {

/// Whole numbers that repeat enough to be codes, in rising order; or none if they do not.
std::vector<double> possible_codes(const std::vector<double>& values);

class Evidence {
 public:
  /// `target` has an integer class or a floating amount for each row. With no value, nothing is
  /// ever evident. The table must outlast this.
  Evidence(const io::Table& table, const Tensor& target);

  /// Whether the target depends on the column's categories, or on its whole numbers one by one and
  /// beyond any smooth trend, by more than chance would give.
  bool tells_values_apart(std::size_t column);

 private:
  /// A number for each sampled row.
  using Series = std::vector<double>;

  /// What one column explains of a response: an effect for each group of rows.
  struct Effect {
    std::size_t column = 0;
    std::size_t grouping = 0;
    std::vector<double> means;
  };

  /// The target, or one side of its classes.
  struct Response {
    Series raw;
    /// Less all the effects.
    Series residual;
    std::vector<Effect> effects;
  };

  void prepare();
  Series sampled(const Tensor& values) const;
  void explain_by(std::size_t column, std::vector<std::int32_t> groups);

  const io::Table* table_;
  Tensor target_;
  std::vector<std::size_t> rows_;
  std::vector<Response> responses_;
  /// Each gives every sampled row a group, or -1.
  std::vector<std::vector<std::int32_t>> groupings_;
  /// Some other columns, centred, whose slope may differ from value to value.
  std::vector<std::pair<std::size_t, Series>> factors_;
};

}  // namespace jiffy::data
