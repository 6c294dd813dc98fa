#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "jiffy/nn/training.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy {
namespace detail {

template <class Function, class... Arguments>
concept GivesTensor = std::same_as<std::invoke_result_t<Function, Arguments...>, Tensor>;

template <class T>
concept IsLayer = GivesTensor<T&, const Tensor&> || GivesTensor<T&, const Tensor&, Rng&>;

[[noreturn]] void fail_to_call_layer(bool needs_rng);
[[noreturn]] void fail_as_other_layer();

/// Gives the layer the `Rng`, if there is one and it takes one.
template <class T>
Tensor call_layer(T& layer, const Tensor& x, Rng* rng) {
  constexpr bool kTakesRng = GivesTensor<T&, const Tensor&, Rng&>;
  if constexpr (kTakesRng) {
    if (rng != nullptr) return layer(x, *rng);
  }
  if constexpr (GivesTensor<T&, const Tensor&>) {
    return layer(x);
  } else {
    fail_to_call_layer(kTakesRng);
  }
}

/// A visitor behind virtual calls, for a layer whose type is not known where the walk starts.
class AnyVisitor {
 public:
  virtual void leaf(Tensor& tensor, bool frozen) = 0;
  virtual void mode(nn::Training& field) = 0;
  virtual void fixed(const Setting& setting) = 0;
  virtual void enter(const FieldName& name) = 0;
  virtual void enter(std::size_t position) = 0;
  virtual void enter(const std::string& key) = 0;
  virtual void leave() = 0;

 protected:
  ~AnyVisitor() = default;
};

template <class V>
// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final.
class VisitorAdapter final : public AnyVisitor {
 public:
  explicit VisitorAdapter(V& visitor) : visitor_(&visitor) {}

  void leaf(Tensor& tensor, bool frozen) override { visitor_->leaf(tensor, frozen); }
  void mode(nn::Training& field) override { walk(field, *visitor_); }
  void fixed(const Setting& setting) override { visitor_->fixed(setting); }
  void enter(const FieldName& name) override { visitor_->enter(name); }
  void enter(std::size_t position) override { visitor_->enter(position); }
  void enter(const std::string& key) override { visitor_->enter(key); }
  void leave() override { visitor_->leave(); }

 private:
  V* visitor_;
};

class AnyLayer {
 public:
  virtual ~AnyLayer() = default;
  virtual std::unique_ptr<AnyLayer> clone() const = 0;
  virtual Tensor call(const Tensor& x, Rng* rng) = 0;
  virtual Tensor call(const Tensor& x, Rng* rng) const = 0;
  virtual void accept(AnyVisitor& visitor, bool frozen) = 0;
};

template <class T>
struct HeldLayer final : AnyLayer {
  T layer;

  explicit HeldLayer(T held) : layer(std::move(held)) {}
  std::unique_ptr<AnyLayer> clone() const override { return std::make_unique<HeldLayer>(layer); }
  Tensor call(const Tensor& x, Rng* rng) override { return call_layer(layer, x, rng); }
  Tensor call(const Tensor& x, Rng* rng) const override { return call_layer(layer, x, rng); }
  void accept(AnyVisitor& visitor, bool frozen) override {
    // Layers of two types may have fields that look alike, and must not share a program.
    const void* const type = &typeid(T);
    visitor.fixed(setting_of(type));
    walk(layer, visitor, frozen);
  }
};

}  // namespace detail

namespace nn {

/// Holds, by value, any tree that maps a tensor, and perhaps an `Rng`, to a tensor: a layer, a
/// function, or a lambda that captures nothing. As a tree, it is what it holds.
class Layer {
 public:
  template <class T>
    requires(!std::same_as<T, Layer> && detail::IsLayer<T>)
  Layer(T layer) : held_(std::make_unique<detail::HeldLayer<T>>(std::move(layer))) {}

  Layer(const Layer& other) : held_(other.held().clone()), frozen_(other.frozen_) {}
  Layer(Layer&& other) noexcept = default;
  Layer& operator=(Layer other) noexcept;
  ~Layer() = default;

  /// A layer that is not trained.
  template <detail::IsLayer T>
  Layer(Frozen<T> layer) : Layer(std::move(layer.value)) {
    frozen_ = true;
  }

  Tensor operator()(const Tensor& x) { return held().call(x, nullptr); }
  Tensor operator()(const Tensor& x, Rng& rng) { return held().call(x, &rng); }
  Tensor operator()(const Tensor& x) const { return std::as_const(held()).call(x, nullptr); }
  Tensor operator()(const Tensor& x, Rng& rng) const { return std::as_const(held()).call(x, &rng); }

  /// What it holds, which must be a `T`: `model.layers[0].as<nn::Linear>().weight`.
  template <class T>
  T& as() {
    return held_as<T>();
  }
  template <class T>
  const T& as() const {
    return held_as<T>();
  }

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    detail::walk(self.frozen_, visitor);
    detail::VisitorAdapter<V> adapter(visitor);
    self.held().accept(adapter, frozen || self.frozen_);
  }

 private:
  /// Throws if this one has been moved from.
  detail::AnyLayer& held() const;

  template <class T>
  T& held_as() const {
    auto* found = dynamic_cast<detail::HeldLayer<T>*>(&held());
    if (found == nullptr) detail::fail_as_other_layer();
    return found->layer;
  }

  std::unique_ptr<detail::AnyLayer> held_;
  bool frozen_ = false;
};

}  // namespace nn
}  // namespace jiffy
