#include "linalg/host/workspace.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace jiffy::linalg::host {
namespace {

template <class From, class To>
void copy_row(const From* from, std::int64_t from_step, To* to, std::int64_t to_step,
              std::int64_t count) {
  if (std::same_as<From, To> && from_step == 1 && to_step == 1) {
    std::copy_n(from, count, to);
    return;
  }
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < count; ++at)
    to[at * to_step] = static_cast<To>(from[at * from_step]);
}

/// Calls `visit(i, first)` with a typed pointer to each row.
template <class Visit>
void for_each_row(const Window& window, const Visit& visit) {
  for (std::int64_t i = 0; i < window.rows; ++i) {
    if (window.dtype == float64) {
      visit(i, reinterpret_cast<double*>(window.first) + i * window.row_step);
    } else {
      visit(i, reinterpret_cast<float*>(window.first) + i * window.row_step);
    }
  }
}

}  // namespace

Window::Window(const graph::HostArray& array, std::int64_t matrix)
    : first(array.first),
      dtype(array.dtype),
      rows(array.shape[array.shape.size() - 2]),
      columns(array.shape.back()),
      row_step(columns) {
  first += matrix * rows * columns * static_cast<std::int64_t>(size_of(dtype));
}

Window Window::part(std::int64_t first_row, std::int64_t row_count) const {
  Window result = *this;
  result.first += first_row * row_step * static_cast<std::int64_t>(size_of(dtype));
  result.rows = std::min(row_count, rows - first_row);
  return result;
}

Window Window::transposed() const {
  Window result = *this;
  std::swap(result.rows, result.columns);
  std::swap(result.row_step, result.column_step);
  return result;
}

std::int64_t matrix_count(const graph::HostArray& array) {
  return element_count(Dims(array.shape).first(array.shape.size() - 2));
}

// With an odd number of lines in a row, a column does not crowd into a few of the cache's sets.
Workspace::Workspace(std::int64_t rows, std::int64_t columns)
    : stride_((ceil_div(columns, kLine) | 1) * kLine),
      storage_(static_cast<std::size_t>(rows * stride_ + kLine)) {
  void* start = storage_.data();
  std::size_t room = kLine * sizeof(double);
  data_ = static_cast<double*>(std::align(room, sizeof(double), start, room));
}

void Workspace::load(const Window& source) {
  for_each_row(source, [&](std::int64_t i, const auto* first) {
    std::fill_n((*this)[i] + (source.columns - 1) / kLine * kLine, kLine, 0.0);
    copy_row(first, source.column_step, (*this)[i], 1, source.columns);
  });
}

void Workspace::store(const Window& target, std::int64_t first_row) const {
  for_each_row(target, [&](std::int64_t i, auto* first) {
    copy_row((*this)[first_row + i], 1, first, target.column_step, target.columns);
  });
}

}  // namespace jiffy::linalg::host
