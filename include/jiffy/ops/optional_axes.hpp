#pragma once

#include <optional>
#include <vector>

#include "jiffy/base/shape.hpp"

namespace jiffy {

/// Whatever `Axes` takes, or `std::nullopt` for NumPy's `None`. It differs from
/// `std::optional<Axes>` in that `{}` still means no axes.
class OptionalAxes {
 public:
  OptionalAxes(std::nullopt_t /*unused*/) {}
  OptionalAxes(const Axes& axes) : axes_(axes) {}
  template <detail::Integer... Integers>
  OptionalAxes(Integers... axes) : axes_(Axes{axes...}) {}
  template <detail::Integer T>
  OptionalAxes(const std::vector<T>& axes) : axes_(axes) {}

  bool has_value() const { return axes_.has_value(); }
  const Axes& value() const { return axes_.value(); }

 private:
  std::optional<Axes> axes_;
};

}  // namespace jiffy
