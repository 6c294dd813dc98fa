#pragma once

#include <type_traits>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::nn {

/// The field by which a layer knows whether it is being trained or evaluated. It is static, so
/// `jit` compiles once for each mode.
struct Training {
  bool value = true;
  /// It has no value. It is read and assigned along with the mode, so that a jitted function that
  /// has captured the layer finds out.
  Tensor witness = {};

  explicit operator bool() const {
    static_cast<void>(witness.has_value());
    return value;
  }

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool /*frozen*/) {
    if constexpr (requires { visitor.mode(self); }) {
      visitor.mode(self);
    } else {
      detail::walk(self.value, visitor);
    }
  }
};

/// Sets every `Training` field in a tree, as PyTorch's `model.train()` and `model.eval()` do.
template <class Model>
void set_training(Model& model, bool training) {
  static_assert(!std::is_const_v<Model>, "set_training changes the model, so it cannot be const");
  struct : detail::Visitor {
    bool value;
    void leaf(const Tensor& /*tensor*/, bool /*frozen*/) const {}
    void mode(Training& field) const {
      if (field.value != value) field = {value};
    }
  } visitor{{}, training};
  detail::walk(model, visitor);
}

/// Converts every floating-point tensor in a tree, `Frozen` ones too, as PyTorch's
/// `model.to(dtype)` does. Make the optimiser afterwards.
template <class Model>
void set_dtype(Model& model, DType dtype) {
  static_assert(!std::is_const_v<Model>, "set_dtype changes the model, so it cannot be const");
  if (!is_floating(dtype)) {
    throw Error("set_dtype: the dtype must be floating-point, not " + to_string(dtype),
                Error::Kind::type);
  }
  detail::each_leaf(model, [&](Tensor& leaf, bool /*frozen*/) {
    if (is_floating(leaf.dtype())) detail::set_leaf(leaf, astype(leaf, dtype));
  });
}

}  // namespace jiffy::nn
