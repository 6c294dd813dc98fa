#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/data/encoder.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::data {

/// The features before they are centred and scaled: NaN where missing. In order, they are the
/// numbers and dates, the categories and codes, the cycles, and the marks of missing values.
Tensor plain_features(const Encoder& encoder, const Tensor& values);

/// float64: each number's position in the input's codes, or NaN if it is not among them.
Tensor code_positions(const Input& input, const Tensor& numbers);

/// Calls `function` with slices of a few rows each. Work on a large table goes in such pieces,
/// because its intermediate results would take many times the table's memory.
template <class Function>
void for_each_piece(std::int64_t rows, std::int64_t width, Function function) {
  const std::int64_t step =
      std::max<std::int64_t>((1 << 18) / std::max<std::int64_t>(width, 1), 64);
  for (std::int64_t first = 0; first < rows; first += step) function(slice(first, first + step));
}

/// `function(x)`, for one that treats each row alone and needs `width` elements for it.
template <class Function>
Tensor map_pieces(const Tensor& x, std::int64_t width, Function function) {
  if (x.ndim() == 0 || x.shape(0) == 0) return function(x);
  std::vector<Tensor> pieces;
  for_each_piece(x.shape(0), width, [&](const Slice& rows) {
    pieces.push_back(function(x(rows)));
    eval(pieces.back());
  });
  Tensor whole = concat(pieces);
  eval(whole);
  return whole;
}

/// Where a column has nothing, given its values. A spelling such as NA is nothing unless it has
/// one.
Tensor gaps_in(const io::Column& column, const Tensor& values);

/// "t.csv: line 3, column 2 ('y')", with as much of that as is known.
std::string locate(const std::string& source, const io::Table& table, const io::Column& column,
                   std::optional<std::size_t> row);

/// Throws if a number is infinite or beyond float32's range. `source` starts the message.
void check_magnitudes(const std::string& source, const io::Table& table);
void check_magnitudes(const std::string& source, const Tensor& x);

}  // namespace jiffy::data
