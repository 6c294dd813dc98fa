#pragma once

#include <optional>

#include "jiffy/optim/number.hpp"

// Checking the settings of optimisers, schedules and clipping, and computing with them. A tensor is
// used as a plain number is: in float64 or int64, and weak, so that it widens no parameter. `what`
// names the setting in an error.

namespace jiffy::detail {

/// From `least` on, and below `limit` if there is one.
struct SettingRange {
  double least = 0;
  std::optional<double> limit = {};
};

/// The setting, ready to use. Throws if it is out of range, or for a traced one, its use does.
optim::Number checked_setting(const char* what, const optim::Number& number,
                              const SettingRange& range);
optim::Count checked_setting(const char* what, const optim::Count& count,
                             const SettingRange& range);

/// Shorthands for the ranges from 0 to infinity, and from 0 to 1.
optim::Number finite_setting(const char* what, const optim::Number& number);
optim::Number fraction_setting(const char* what, const optim::Number& number);

/// A field, which may have been assigned to, ready to use. Throws unless it is a real scalar.
optim::Number usable_setting(const char* what, const optim::Number& number);
optim::Count usable_setting(const char* what, const optim::Count& count);

/// Throws unless the rate is a scalar.
void check_rate(const char* optimiser, const Tensor& rate);

/// Whether it is a plain 0, so that the work which it scales can be left out.
inline bool is_off(const optim::Number& number) {
  return !number.is_tensor() && static_cast<double>(number) == 0;
}

/// `minuend - number`, which records nothing for a plain number.
Tensor taken_from(double minuend, const optim::Number& number);

}  // namespace jiffy::detail
