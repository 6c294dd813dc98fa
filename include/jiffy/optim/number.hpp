#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string_view>

#include "jiffy/ops/print.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::optim {

/// A setting that is a plain number or a scalar tensor. In a tree a plain number is static, so
/// `jit` compiles it in. A tensor is a leaf, so it may be traced, batched and differentiated.
template <class T>
class BasicNumber {
 public:
  BasicNumber() = default;
  template <std::convertible_to<T> Plain>
  BasicNumber(const Plain& plain) : plain_(static_cast<T>(plain)) {}
  BasicNumber(const Tensor& tensor) : tensor_(tensor) {}

  bool is_tensor() const { return tensor_.has_value(); }

  operator Tensor() const { return is_tensor() ? *tensor_ : Tensor(plain_); }
  /// Throws if it is a tensor, whose derivative would be lost.
  operator T() const {
    if (!is_tensor()) return plain_;
    throw Error("this setting is a tensor and not a plain number; convert it to a Tensor",
                Error::Kind::type);
  }

  // For a plain number.
  BasicNumber& operator+=(T other) { return *this = static_cast<T>(*this) + other; }
  BasicNumber& operator-=(T other) { return *this = static_cast<T>(*this) - other; }
  BasicNumber& operator*=(T other) { return *this = static_cast<T>(*this) * other; }
  BasicNumber& operator/=(T other) { return *this = static_cast<T>(*this) / other; }

  template <std::same_as<BasicNumber> Self>
  friend std::ostream& operator<<(std::ostream& out, const Self& number) {
    return number.is_tensor() ? out << *number.tensor_ : out << number.plain_;
  }

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    if (self.is_tensor()) {
      // It takes the number's place, so that the structure tells which settings are tensors.
      constexpr std::string_view kMark = "a tensor";
      static_assert(kMark.size() == sizeof(T));
      visitor.fixed(detail::Setting{kMark.data(), kMark.size(), detail::Setting::Kind::text});
      detail::walk(*self.tensor_, visitor, frozen);
    } else {
      detail::walk(self.plain_, visitor);
    }
  }

 private:
  T plain_ = 0;
  std::optional<Tensor> tensor_;
};

using Number = BasicNumber<double>;
/// A whole number, or a tensor of an integer dtype.
using Count = BasicNumber<std::int64_t>;

}  // namespace jiffy::optim
