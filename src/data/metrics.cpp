#include "jiffy/data/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"

namespace jiffy::data {
namespace {

void check_list(const char* metric, const Tensor& y) {
  if (y.ndim() == 1 && y.size() > 0) return;
  throw Error(fmt::format("{}: needs a list with one value for each row, not shape {}", metric,
                          to_string(y.shape())));
}

void check_labels(const char* metric, const Tensor& y) {
  check_list(metric, y);
  if (!is_floating(y.dtype())) return;
  throw Error(fmt::format("{}: classes must be integers, not {}; take the argmax of probabilities",
                          metric, to_string(y.dtype())));
}

void check_paired(const char* metric, const Tensor& y_true, const Tensor& y_pred) {
  if (y_true.shape() == y_pred.shape()) return;
  throw Error(fmt::format("{}: the true values have shape {}, but the predictions {}", metric,
                          to_string(y_true.shape()), to_string(y_pred.shape())));
}

double mean_of(const Tensor& x) { return mean(astype(x, float64)).item<double>(); }

}  // namespace

double accuracy_score(const Tensor& y_true, const Tensor& y_pred) {
  check_labels("accuracy_score", y_true);
  check_labels("accuracy_score", y_pred);
  check_paired("accuracy_score", y_true, y_pred);
  return mean_of(y_true == y_pred);
}

double root_mean_squared_error(const Tensor& y_true, const Tensor& y_pred) {
  check_list("root_mean_squared_error", y_true);
  check_paired("root_mean_squared_error", y_true, y_pred);
  return std::sqrt(mean_of(square(astype(y_true, float64) - astype(y_pred, float64))));
}

Tensor confusion_matrix(const Tensor& y_true, const Tensor& y_pred, std::int64_t classes) {
  check_paired("confusion_matrix", y_true, y_pred);
  for (const Tensor& y : {y_true, y_pred}) {
    check_labels("confusion_matrix", y);
    const auto [least, most] = std::ranges::minmax(y.to_vector<std::int64_t>());
    if (least >= 0 && most < classes) continue;
    throw Error(fmt::format("confusion_matrix: {} is not one of {} classes, counted from 0",
                            least < 0 ? least : most, classes));
  }
  Tensor counts = zeros({classes, classes}, int64);
  counts.at(astype(y_true, int64), astype(y_pred, int64)) += 1;
  return counts;
}

double baseline_accuracy(const Tensor& y_train, const Tensor& y_test) {
  check_labels("baseline_accuracy", y_train);
  check_labels("baseline_accuracy", y_test);
  std::map<std::int64_t, std::int64_t> counts;
  for (const std::int64_t label : y_train.to_vector<std::int64_t>()) ++counts[label];
  const auto commonest =
      std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
  return mean_of(astype(y_test, int64) == commonest->first);
}

double baseline_rmse(const Tensor& y_train, const Tensor& y_test) {
  check_list("baseline_rmse", y_train);
  check_list("baseline_rmse", y_test);
  return root_mean_squared_error(y_test, full(y_test.shape(), mean_of(y_train), float64));
}

}  // namespace jiffy::data
