#pragma once

#include <cstdint>

#include "jiffy/tensor/tensor.hpp"

// Each function takes lists of one axis that are not empty. Classes are integers.

namespace jiffy::data {

/// The share of the predictions that are right, from 0 to 1.
double accuracy_score(const Tensor& y_true, const Tensor& y_pred);

double root_mean_squared_error(const Tensor& y_true, const Tensor& y_pred);

/// int64 [classes, classes]. Element (i, j) counts the rows of class i that were predicted as j.
Tensor confusion_matrix(const Tensor& y_true, const Tensor& y_pred, std::int64_t classes);

/// The accuracy on `y_test` of always predicting the commonest class of `y_train`; of several that
/// tie, the least.
double baseline_accuracy(const Tensor& y_train, const Tensor& y_test);

/// The root mean squared error on `y_test` of always predicting the mean of `y_train`.
double baseline_rmse(const Tensor& y_train, const Tensor& y_test);

}  // namespace jiffy::data
